# The Julia side of a check's slow path (src/runtime/attend.rs). Checks do nothing while it runs.

# A key is a token, or the scope of the running task.
function token_for(@nospecialize(key))::Union{Nothing, CancellationToken}
    return key isa CancellationToken ? key : CANCEL_TOKEN[]
end

function source_of_key(@nospecialize(key))::UInt64
    token = token_for(key)
    return token === nothing ? UInt64(0) : source_handle(token)
end

function throw_request(@nospecialize(key), site::Site, here::Situation)::Nothing
    source = (token_for(key)::CancellationToken).source
    if site == EXPLICIT
        # A finalizer runs in the scope of whichever task it interrupts.
        here.is_in_finalizer && !(key isa CancellationToken) && return nothing
    else
        site == ADDED || AUTOCANCEL[] || return nothing
        is_stoppable_at(site, source, here) || return nothing
    end
    return throw(request_to_throw(source))
end

# Returns whether it has done so.
function give_up_thread(here::Situation)::Bool
    is_free = here.locks == 0 && here.protections == 0
    is_free && !(here.is_in_compiler || here.is_in_finalizer || here.holds_runtime_lock) || return false
    Internals.yield_and_keep_thread()
    return true
end

function connect_slow_path()::Nothing
    callbacks = (
        @cfunction(source_of_key, UInt64, (Any,)),
        @cfunction(throw_request, Cvoid, (Any, Site, Ref{Situation})),
        @cfunction(give_up_thread, Bool, (Ref{Situation},)),
    )
    @ccall LIBRARY.rl_jl_set_callbacks(callbacks::Ref{NTuple{3, Ptr{Cvoid}}})::Cvoid
    return nothing
end

# For tests: cancels `source` at the `count`th check that runs under it.
function cancel_at_check(source::CancellationTokenSource, count::Integer)::Nothing
    require_library()
    return @ccall LIBRARY.rl_jl_cancel_at_check(source_handle(source)::UInt64, count::UInt64)::Cvoid
end
