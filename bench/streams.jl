# How late `with_timeout` returns from a call that is blocked, beside `sleep`, which shows what the
# machine adds. The calls take turns in one process.

using FileWatching
using RustLowering
using Sockets

include("../test/streams/ends.jl")

const LIMIT, ROUNDS = 0.01, 100

function lateness(f)
    started = time_ns()
    try
        with_timeout(f, LIMIT)
    catch error
        error isa CancellationRequest || rethrow()
    end
    return (time_ns() - started) / 1.0e6 - 1000LIMIT
end

let socket = socket_ends(),
    pipe = pipe_ends(),
    terminal = terminal_ends(),
    child = open(`cat`, "r+")
    server, datagrams, guard = last(listenany(Sockets.localhost, 0)), UDPSocket(), ReentrantLock()
    flood, path = zeros(UInt8, 30_000_000), touch(tempname())
    bind(datagrams, Sockets.localhost, 0)
    wait(@async lock(guard))
    calls = [
        "sleep" => () -> sleep(100),
        "readline, socket" => () -> readline(socket[2]),
        "write, socket" => () -> write(socket[2], flood),
        "read, pipe" => () -> read(pipe[1], 10),
        "readline, terminal" => () -> readline(terminal[2]),
        "read, process" => () -> read(child),
        "accept" => () -> accept(server),
        "recv" => () -> recv(datagrams),
        "watch_file" => () -> watch_file(path),
        "lock" => () -> lock(guard),
    ]
    foreach(lateness ∘ last, calls)
    times = [lateness(last(call)) for call in calls, _ in 1:ROUNDS]
    println(rpad("lateness in ms", 20), lpad("median", 8), lpad("90%", 8), lpad("99%", 8))
    for (call, row) in zip(calls, eachrow(times))
        sorted = sort(row)
        figures = (round(sorted[ROUNDS * percent ÷ 100]; digits = 2) for percent in (50, 90, 99))
        println(rpad(first(call), 20), join(lpad.(figures, 8)))
    end
end
