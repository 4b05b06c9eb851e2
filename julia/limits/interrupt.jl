# Ctrl-C as a cancellation request (src/runtime/interrupt.rs).

# The handle of the source of the nearest `interruptible`.
const INTERRUPT_SOURCE = Base.ScopedValues.ScopedValue(UInt64(0))

"""
    interruptible(f)

Return `f()`, unless Ctrl-C comes first: one SIGINT cancels `f` and the tasks that it spawned, and a
[`CancellationRequest`](@ref) with the reason `:interrupt` is thrown. In every other way this is like
[`with_timeout`](@ref). When calls nest, the signal goes to the innermost.

While a cancelled `f` has yet to stop, a second signal prints why, and then goes to Julia as usual.
"""
function interruptible(f::F) where {F}
    limit = new_limit(Inf)
    handle = source_handle(source_of(limit))
    handle == 0 && return run_under(f, limit)
    scope = take_interrupts(handle)
    try
        return @in_scope scope run_under(f, limit)
    finally
        @ccall LIBRARY.rl_jl_interrupt_leave(handle::UInt64)::Cvoid
    end
end

# Runs on a thread of the library's. The event loop may be stuck, so it writes to the descriptor.
function report_waiting()::Nothing
    try
        text = IOBuffer()
        for request in waiting_requests(0.0)
            print(text, "\n")
            show(text, MIME("text/plain"), request)
            print(text, "\n")
        end
        write(Core.stderr, String(take!(text)))
    catch error
        # No exception may reach the library.
        write(Core.stderr, "RustLowering cannot tell why the request waits: $(typeof(error))\n")
    end
    return nothing
end

@noinline function take_interrupts(handle::UInt64)::Scope
    scope = Scope(Internals.current_scope(), INTERRUPT_SOURCE, handle)
    errno = @ccall LIBRARY.rl_jl_interrupt_enter(
        handle::UInt64,
        INTERRUPT_SOURCE[]::UInt64,
        @cfunction(report_waiting, Cvoid, ())::Ptr{Cvoid},
    )::Cint
    errno == 0 || systemerror("taking over SIGINT", errno)
    return scope
end
