# Explicit points, preemption, and the Julia side of a check's slow path (src/runtime/attend.rs).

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

# A key is a token, or the scope of the running task.
function token_for(@nospecialize(key))::Union{Nothing, CancellationToken}
    return key isa CancellationToken ? key : CANCEL_TOKEN[]
end

function source_of_key(@nospecialize(key))::UInt64
    token = token_for(key)
    return token === nothing ? UInt64(0) : source_handle(token)
end

function throw_request(@nospecialize(key), site::Site)::Nothing
    # The audit may wait for a lock, and the interrupted code must go on on this thread.
    task = current_task()
    was_sticky, task.sticky = task.sticky, true
    request = cancellation_request(token_for(key)::CancellationToken)
    may_throw = site == EXPLICIT || (!is_being_handled(request) && may_throw_at(site))
    task.sticky = was_sticky
    return may_throw ? throw(request) : nothing
end

# Inference has seen a macro's marker, so only what is half done further out can stand in its way.
function may_throw_at(site::Site)::Bool
    trace = backtrace()
    is_inside_finalize(trace) && return false
    obstacle = obstacle_in(trace, site == ADDED)
    return site == ADDED ? obstacle ∉ (:base_update, :foreign_frame) : obstacle === nothing
end

# Whether a `catch` or `finally` block is running because of this request, and should finish.
function is_being_handled(request::CancellationRequest)::Bool
    @ccall(jl_excstack_state(current_task()::Any)::Csize_t) == 0 && return false
    for entry in current_exceptions(; backtrace = false)
        thrown = entry.exception
        thrown isa CancellationRequest && thrown.origin === request.origin && return true
    end
    return false
end

# The thread's state tells only of finalizers that the collector runs, so this looks at the stack.
function is_inside_finalize(trace::Trace)::Bool
    addresses = FINALIZE_CODE()
    return any(frame -> frame isa Ptr{Cvoid} && UInt(frame) in addresses, trace)
end

const FINALIZE_CODE = OncePerProcess{UnitRange{UInt}}() do
    start = Libdl.dlsym(Libdl.dlopen("libjulia-internal"), :jl_finalize_th)
    # With RTLD_DL_SYMENT this gives the `Elf64_Sym`, whose third word is the size.
    symbol = Ref{Ptr{UInt}}(C_NULL)
    @ccall dladdr1(start::Ptr{Cvoid}, zeros(UInt, 4)::Ptr{UInt}, symbol::Ptr{Cvoid}, 1::Cint)::Cint
    return UInt(start):(UInt(start) + unsafe_load(symbol[], 3))
end

# The interrupted code has its thread's state in registers, so the task must come back to it. It
# would then be first in the thread's own queue, ahead of the pool's, so it picks from that itself.
function give_up_thread()::Nothing
    task = current_task()
    was_sticky, task.sticky = task.sticky, true
    try
        Base.process_events()
        next = Base.Partr.multiq_deletemin()
        # Its result is the value that it was woken with.
        next === nothing ? yield() : yield(next, next.result)
    finally
        task.sticky = was_sticky
    end
    return nothing
end

function connect_points()::Nothing
    callbacks = (
        @cfunction(source_of_key, UInt64, (Any,)),
        @cfunction(throw_request, Cvoid, (Any, Site)),
        @cfunction(give_up_thread, Cvoid, ()),
    )
    @ccall LIBRARY.rl_jl_set_callbacks(callbacks::Ref{NTuple{3, Ptr{Cvoid}}})::Cvoid
    return nothing
end

# Why regions cannot be reached by signals in this process, or `nothing` if they can.
function signal_obstacle()::Union{Nothing, String}
    reason = @native rl_jl_signal_obstacle()
    return isempty(reason) ? nothing : reason
end

# How many signals have reset a region, and how many have suspended a thread in one.
function deliveries()::@NamedTuple{resets::Int, suspensions::Int}
    require_library()
    counts = Ref((resets = 0, suspensions = 0))
    @ccall LIBRARY.rl_jl_deliveries(counts::Ptr{Cvoid})::Cvoid
    return counts[]
end
