# What the cancellation tests share. They run in child processes, since a failure is a hang.

using RustLowering
using Test
using Base.ScopedValues: with
using InteractiveUtils: code_llvm
using RustLowering: explain

# Not a constant, so that nothing is evaluated at compile time.
const FOREVER = Ref(typemax(Int))

scramble(x) = x * 0x5851f42d4c957f2d + (x >> 7) + 1

under(f, source) = with(f, CANCEL_TOKEN => CancellationToken(source))

function cancelled_source()
    source = CancellationTokenSource()
    cancel!(source)
    return source
end

# Whether a timeout cuts `f` short. It is compiled first, so that its first check passes.
function stops(f, seconds = 0.05)
    precompile(f, ())
    try
        with_timeout(f, seconds)
        return false
    catch error
        error isa CancellationRequest || rethrow()
        return error.reason === :timeout && error.result === nothing
    end
end

# Whether it takes a signal to stop `f`. On a busy machine the deadline may pass before `f` starts.
function stops_by_signal(f)
    for seconds in (0.05, 0.2, 1, 4)
        before = sum(RustLowering.deliveries())
        stops(f, seconds) || return false
        sum(RustLowering.deliveries()) > before && return true
    end
    return false
end

# What the running thread has published (`Slot::region`).
published() = unsafe_load(
    cglobal((:rl_slots, RustLowering.LIBRARY), UInt) + 128 * (Threads.threadid() - 1),
)

function spin(n)
    @cancel_check
    x = UInt(1)
    for _ in 1:n
        x = scramble(x)
    end
    return x
end

# Blocks the thread, with no check and no task switch, until the governing token is cancelled.
@noinline function await_cancellation()
    while !iscancelled(CANCEL_TOKEN[])
        Libc.systemsleep(0.001)
    end
end

@cancellable function count_up(n)
    x = UInt(1)
    for _ in 1:n
        x = scramble(x)
    end
    return x
end

ir_of(f, types) = sprint(io -> code_llvm(io, f, types; debuginfo = :none))
loops_of(f, types) = [found.status for found in explain(f, types).findings if found.kind === :loop]
