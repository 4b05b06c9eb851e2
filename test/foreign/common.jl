using RustLowering, Test

# The request that ends `f` under a limit, or else what `f` gives.
function outcome(f, seconds = 0.02)
    try
        return with_timeout(f, seconds)
    catch error
        error isa CancellationRequest || rethrow()
        return error
    end
end

# A function that returns late has its value in the request.
is_stopped(f, seconds = 0.02) = (found = outcome(f, seconds)) isa CancellationRequest &&
    found.result === nothing

# Runs `f` to its end under a limit.
limited(f) = with_timeout(f, 1000)

on_worker(f) = fetch(Threads.@spawn :default f())

# With the limit over before `f` starts.
function when_cancelled(f)
    while !iscancelled(CANCEL_TOKEN[])
        Libc.systemsleep(0.001)
    end
    return f()
end

# The bytes that `malloc` has handed out, from its heaps and in mappings of their own.
function allocated()
    GC.gc()
    GC.gc(false)
    counts = @ccall mallinfo2()::NTuple{10, Int}
    return counts[5] + counts[8]
end

growth(f) = (before = allocated(); f(); allocated() - before)

"autocancel" in ARGS && RustLowering.autocancel!(true)
