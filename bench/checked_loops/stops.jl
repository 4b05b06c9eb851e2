# Usage: julia -t2,0 stops.jl FILE
#
# Prints for each loop how long it goes on after `cancel!` under autocancel, on arrays far larger than
# the cache. That is the thread's processor time up to the `catch`, as the median of 9.

using RustLowering

RustLowering.autocancel!(true)
include(only(ARGS))

function own_clock()::Cint
    clock = Ref{Cint}()
    @ccall pthread_getcpuclockid((@ccall pthread_self()::UInt)::UInt, clock::Ptr{Cint})::Cint
    return clock[]
end

function read_clock(clock::Cint)::Float64
    time = Ref((0, 0))
    @ccall clock_gettime(clock::Cint, time::Ptr{Tuple{Int, Int}})::Cint
    return time[][1] + time[][2] / 1.0e9
end

function large_call(n::Int, build::Function)::Tuple
    call = build(n)
    first(call)(call[2:end]...)
    is_large = @elapsed(first(call)(call[2:end]...)) > 0.005 || Base.summarysize(call) > 2^24
    return is_large ? call : large_call(2n, build)
end

function stop_seconds(@nospecialize(f::Function), @nospecialize(arguments...))::Float64
    source, clock, is_running = CancellationTokenSource(), own_clock(), Threads.Atomic{Bool}(false)
    call = Any[f, arguments...]
    canceller = Threads.@spawn begin
        while !is_running[]
            GC.safepoint()
        end
        Libc.systemsleep(0.001 + 0.002rand())
        asked = read_clock(clock)
        cancel!(source)
        asked
    end
    try
        Base.ScopedValues.with(CANCEL_TOKEN => CancellationToken(source)) do
            while true
                invokelatest(call...)
                is_running[] = true
            end
        end
    catch error
        error isa CancellationRequest || rethrow()
    end
    stopped = read_clock(clock)
    return stopped - fetch(canceller)
end

for (n, build) in LOOPS
    call = large_call(n, build)
    println(sort([stop_seconds(call...) for _ in 1:9])[5])
end
