# Clients for examples/server.jl, which its test and its benchmark share.

using Sockets

# The requests that overrun. One that stalls never ends its line.
const OVERRUNS = [
    "endless loop" => "collatz -1\n",
    "huge BigInt" => "digits 300000000\n",
    "huge matrix" => "matrix 3000\n",
    "stalled client" => "sum 1",
]

# Calls `f` with the port of a new server, and returns whether that has then ended well.
function with_server(f::Function, seconds::Real; limit::Real = 600)::Bool
    package = dirname(dirname(@__DIR__))
    julia = joinpath(Sys.BINDIR, Base.julia_exename())
    script = joinpath(package, "examples", "server.jl")
    command = `$julia --startup-file=no --project=$(Base.active_project()) -t8,1 $script $seconds`
    server = open(pipeline(command; stderr), "r+")
    killer = Timer(_ -> kill(server, Base.SIGKILL), limit)
    try
        f(parse(Int, readline(server)))
    finally
        close(server.in)
        wait(server)
        close(killer)
    end
    return success(server)
end

# The reply, and the seconds until it came.
function ask(port::Int, request::String)::@NamedTuple{reply::String, seconds::Float64}
    client, started = connect(Sockets.localhost, port), time_ns()
    try
        write(client, request)
        return (reply = readline(client), seconds = (time_ns() - started) / 1.0e9)
    finally
        close(client)
    end
end

# The answers to `requests`, sent all at once, and to the quick ones that are sent until those are in.
function ask_with_quick_ones(port::Int, requests::Vector{String})::Tuple{Vector, Vector}
    slow, quick = [@async ask(port, request) for request in requests], []
    while !all(istaskdone, slow)
        push!(quick, ask(port, "sum 1000\n"))
        sleep(0.005)
    end
    return fetch.(slow), quick
end
