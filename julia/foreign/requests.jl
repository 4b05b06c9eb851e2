# Foreign calls that return by themselves: one piece at a time, or when they are told to.

const MaybeSource = Union{Nothing, CancellationTokenSource}

function current_source()::MaybeSource
    token = CANCEL_TOKEN[]
    return token === nothing ? nothing : token.source
end

# What stops code that has not asked to be stopped: a limit, or under autocancel any token.
governing_source()::MaybeSource = AUTOCANCEL[] ? current_source() : Tokens.limit_source()

"""
    stop_if_requested()

Throw a [`CancellationRequest`](@ref) if [`CANCEL_TOKEN`](@ref) is cancelled, unless there is an
[`obstacle_here`](@ref). A library calls it between the pieces of a long foreign call.
"""
stop_if_requested()::Nothing = stop_if_requested(current_source())

@noinline function stop_if_requested(source::MaybeSource)::Nothing
    iscancelled(source) &&
        is_stoppable_at(ADDED, source, situation()) &&
        throw(request_to_throw(source))
    return nothing
end

"""
    with_cancel_handler(f, handler::Ptr{Cvoid}, state::Ptr = C_NULL)

Return `f()`, which makes a foreign call that can be told to return. If [`CANCEL_TOKEN`](@ref) is
cancelled meanwhile, the C function `void handler(void *state)` is called once, and the request is
thrown when `f` has returned. With an [`obstacle_here`](@ref), `f` just runs to its end.

The handler runs on any thread, from just before `f` starts until just after it ends. It must be
quick, and must call neither Julia nor this package. The caller keeps `state` alive.
"""
function with_cancel_handler(f::F, handler::Ptr{Cvoid}, state::Ptr = C_NULL) where {F}
    LOADED[] || return f()
    (@ccall LIBRARY.rl_jl_is_foreign_code(handler::Ptr{Cvoid})::Bool) ||
        throw(ArgumentError("a cancel handler must be a function of a C library, not $handler"))
    source = current_source()
    stop_if_requested(source)
    (source === nothing || obstacle_here() !== nothing) && return f()
    number = @ccall LIBRARY.rl_jl_add_cancel_handler(
        source_handle(source)::UInt64,
        handler::Ptr{Cvoid},
        state::Ptr{Cvoid},
    )::UInt64
    value = try
        f()
    catch
        # The library may report as an error that it was told to stop.
        remove_cancel_handler(number) ? throw(request_to_throw(source)) : rethrow()
    end
    return remove_cancel_handler(number) ? throw(request_to_throw(source)) : value
end

remove_cancel_handler(number::UInt64)::Bool = @ccall LIBRARY.rl_jl_remove_cancel_handler(
    number::UInt64,
)::Bool
