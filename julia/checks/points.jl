# Explicit checks, and preemption.

"""
    @cancel_check
    @cancel_check token

Throw a [`CancellationRequest`](@ref) if `token`, or else [`CANCEL_TOKEN`](@ref), is cancelled.

The check also covers the code after it, for as long as that has no side effect: loops, recursion,
calls and allocation. A request that comes meanwhile throws from here, and that code never polls.
"""
macro cancel_check()
    keep_image_in_one_module()
    return :(point())
end

macro cancel_check(token)
    keep_image_in_one_module()
    return :(point($(esc(token))))
end

# Julia splits a large package image into modules that it optimises apart, and a region cannot span
# a call from one to another.
function keep_image_in_one_module()::Nothing
    Base.generating_output(true) && get!(ENV, "JULIA_IMAGE_THREADS", "1")
    return nothing
end

"""
    preempt!(task) -> Bool

Ask a running task to let other tasks have its thread. It goes on later from where it was, on the
same thread. This works under [`@cancel_check`](@ref) and in [`@cancellable`](@ref) code, with or
without a token, and waits while the task holds a lock. Returns whether the task was running.
"""
preempt!(task::Task)::Bool = LOADED[] && @ccall LIBRARY.rl_jl_preempt(task::Any)::Bool
