# A TCP server on loopback that answers every request by its deadline, whatever the request does.
#
#     julia --project --threads=8,1 examples/server.jl [SECONDS]
#
# It prints its port, and runs until its standard input is closed. A client sends a line such as
# `sum 1000`, and gets one back: `ok 500500`, `timeout`, `abandoned` or `error ...`.

using LinearAlgebra: BLAS, tr
using RustLowering
using Sockets

function collatz(n::Int)::Int
    steps = 0
    while n != 1
        # Never, if `n` is negative.
        n = iseven(n) ? n ÷ 2 : 3n + 1
        steps += 1
    end
    return steps
end

# None of these knows about deadlines.
const JOBS = Dict{String, Function}(
    "sum" => n -> sum(1:n),
    "collatz" => collatz,
    "digits" => n -> length(string(big(3)^n)),
    "matrix" => n -> tr((rand(n, n) ./ n)^64),
    # A foreign call that nothing can stop, for `n` milliseconds.
    "foreign" => n -> @ccall(uv_sleep(n::Cuint)::Cvoid),
)

const GRACE = 0.1
const LONGEST_REQUEST = 100

function read_request(client::IO)::String
    line = UInt8[]
    while length(line) < LONGEST_REQUEST && !eof(client) && (byte = read(client, UInt8)) != 0x0a
        push!(line, byte)
    end
    return String(line)
end

# Reading and working share one deadline. A wait for a socket always stops, so it needs no grace.
function answer(client::IO, seconds::Float64, grace::Float64 = GRACE)::String
    started = time_ns()
    try
        words = split(with_timeout(() -> read_request(client), seconds))
        length(words) == 2 && haskey(JOBS, words[1]) || return "error unknown request"
        job, n = JOBS[words[1]], parse(Int, words[2])
        rest = max(seconds - (time_ns() - started) / 1.0e9, 0.0)
        return "ok $(with_timeout(() -> job(n), rest; grace))"
    catch error
        error isa CancellationRequest || return "error $(nameof(typeof(error)))"
        return error.abandoned === nothing ? "timeout" : "abandoned"
    end
end

function serve(client::TCPSocket, seconds::Float64, grace::Float64 = GRACE)::Nothing
    try
        reply = answer(client, seconds, grace)
        with_timeout(() -> write(client, reply * "\n"), seconds + 1)
    catch error
        error isa Union{CancellationRequest, Base.IOError} || rethrow() # The client has gone.
    finally
        close(client)
        finalize(client) # Or its buffer would outlive a collection, and bring a full one nearer.
    end
    return nothing
end

# Under a grace, compiling counts towards the deadline. So each job runs once, and is stopped once.
function warm_up(listener::Sockets.TCPServer, port::UInt16)::Nothing
    quick = ["$name 300\n" => 600.0 for name in keys(JOBS)]
    slow = ["", "collatz -1\n", "digits 20000000\n", "matrix 1000\n"] .=> 0.1
    for (request, seconds) in [quick; slow]
        client = connect(Sockets.localhost, port)
        write(client, request)
        serve(accept(listener), seconds, 600.0)
        close(client)
    end
    return nothing
end

# A collection halts every thread. One that finds a job's arrays in use soon leads to a full one, which
# can take longer than a deadline. So garbage waits for a moment without clients, if there is room.
const GARBAGE_WHEN_IDLE, MOST_GARBAGE = 2^25, 2^30
const CLIENTS, LIVE_BYTES = Ref(0), Ref(0)
# A full one is due when the survivors are a share of the heap. This counts as heap, and is never touched.
const BALLAST = Vector{UInt8}(undef, MOST_GARBAGE)

function collect_if_due()::Nothing
    garbage = Base.gc_live_bytes() - LIVE_BYTES[]
    garbage > (CLIENTS[] == 0 ? GARBAGE_WHEN_IDLE : MOST_GARBAGE) || return nothing
    GC.enable(true)
    GC.gc(false)
    GC.enable(false)
    LIVE_BYTES[] = Base.gc_live_bytes()
    return nothing
end

# All of this is on the interactive thread, which only waits, and so is always free to answer.
function accept_all(listener::Sockets.TCPServer, seconds::Float64)::Nothing
    GC.enable(false)
    Timer(_ -> collect_if_due(), 0; interval = 0.02, spawn = false)
    while true
        client = accept(listener)
        CLIENTS[] += 1
        errormonitor(
            @async try
                serve(client, seconds)
            finally
                CLIENTS[] -= 1
                collect_if_due()
            end
        )
    end
end

let seconds = isempty(ARGS) ? 0.2 : parse(Float64, ARGS[1])
    RustLowering.autocancel!(true)
    BLAS.set_num_threads(1) # Each request has a thread of its own.
    listener = listen(Sockets.localhost, 0)
    port = getsockname(listener)[2]
    warm_up(listener, port)
    GC.gc()
    errormonitor(@async accept_all(listener, seconds))
    println(port)
    flush(stdout)
    read(stdin)
end
