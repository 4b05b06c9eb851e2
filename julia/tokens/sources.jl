# Sources, tokens and requests. A source's state lives in the library (src/runtime/source.rs), where
# signal handlers and foreign threads can reach it.

# Mirrors `Cause` in src/runtime/source.rs.
@enum Cause::UInt8 NOT_CANCELLED BY_REQUEST BY_TIMEOUT BY_INTERRUPT BY_PARENT

"""
    CancellationTokenSource(parents...)

The right to [`cancel!`](@ref) the work that runs under its [`CancellationToken`](@ref)s. It is also
cancelled as soon as one of `parents` is. A parent is a source or a token; `nothing` is skipped, so
`CancellationTokenSource(CANCEL_TOKEN[])` is a child of whatever governs the caller.

A parent does not keep its children alive.
"""
mutable struct CancellationTokenSource
    # First, for the finalizer. A pointer, because those are nulled in a package image: there the
    # handle of another process would name some other source.
    @atomic handle::Ptr{Cvoid}
    # The cause as far as Julia has seen it. The library may know better.
    @atomic cause::Cause
    # Keeps the path from every ancestor alive.
    const parents::Memory{CancellationTokenSource}
    # The time limit, or `Inf`.
    const seconds::Float64
    # The nearest limit at or above it.
    const limit::Union{Nothing, Limit{CancellationTokenSource}}

    # fatou-ignore unused-binding: it defines a global function
    global new_source(
        parents::Memory{CancellationTokenSource},
        seconds::Float64,
        limit::Union{Nothing, Limit{CancellationTokenSource}},
    ) = new(C_NULL, NOT_CANCELLED, parents, seconds, limit)
end

"""
    CancellationToken(source)

A view of `source` that can be checked and waited for, but not cancelled. Put it in
[`CANCEL_TOKEN`](@ref) to run code under it.
"""
mutable struct CancellationToken
    const source::CancellationTokenSource
end

"""
    CANCEL_TOKEN

The `ScopedValue` with the token that governs the running code. Spawned tasks inherit it. `nothing`
shields: cleanup that must finish runs in `with(CANCEL_TOKEN => nothing) do ... end`.
"""
const CANCEL_TOKEN = Base.ScopedValues.ScopedValue{Union{Nothing, CancellationToken}}(nothing)

"""
    AbandonedWork

The work that [`with_timeout`](@ref) has left behind after its `grace`. It stays cancelled.

- `task`: ends when the work does. `wait(work.task; throw = false)` waits for that.
- `reason`: why it had not stopped, as in a [`WaitingRequest`](@ref), or `:no_thread`.

`stacktrace(work)` tells where it was.
"""
struct AbandonedWork
    task::Task
    reason::Symbol
    # Looking these up can take a second, which a deadline does not have.
    addresses::Vector{Ptr{Cvoid}}
end

"""
    CancellationRequest

The exception that cancelled code throws.

- `reason`: `:cancelled`, `:timeout` or `:interrupt`.
- `seconds`: the time limit that ran out, or `Inf` for the other reasons.
- `result`: `Some(value)` if the function under [`with_timeout`](@ref) returned `value` too late,
  and otherwise `nothing`.
- `sent`: how many bytes of a stopped write have gone out, and otherwise `nothing`.
- `abandoned`: the [`AbandonedWork`](@ref) if that function is still running, and otherwise `nothing`.
"""
struct CancellationRequest <: Exception
    reason::Symbol
    seconds::Float64
    result::Union{Nothing, Some{Any}}
    # The source where the request began.
    origin::Union{Nothing, CancellationTokenSource}
    sent::Union{Nothing, Int}
    abandoned::Union{Nothing, AbandonedWork}
end

CancellationRequest(
    reason::Symbol,
    seconds::Real,
    result::Union{Nothing, Some},
    origin::Union{Nothing, CancellationTokenSource},
    sent::Union{Nothing, Int} = nothing,
)::CancellationRequest = CancellationRequest(reason, seconds, result, origin, sent, nothing)

CancellationRequest(
    reason::Symbol = :cancelled,
    seconds::Real = Inf,
)::CancellationRequest = CancellationRequest(reason, seconds, nothing, nothing, nothing)

function Base.showerror(io::IO, request::CancellationRequest)::Nothing
    print(io, "CancellationRequest: ")
    if request.reason === :timeout
        print(io, "timeout after ", request.seconds, " s")
    else
        print(io, request.reason === :interrupt ? "interrupted by Ctrl-C" : "cancelled")
    end
    if request.abandoned !== nothing
        print(io, "\nThe work was abandoned. ")
        show(io, MIME("text/plain"), request.abandoned)
    end
    return nothing
end

const Cancellable = Union{CancellationTokenSource, CancellationToken}

source_of(source::CancellationTokenSource)::CancellationTokenSource = source
source_of(token::CancellationToken)::CancellationTokenSource = token.source

CancellationTokenSource(
    parents::Union{Nothing, Cancellable}...,
)::CancellationTokenSource = child_source(parents, Inf, nothing)

# Code that is about to come under a token may need its checks first. julia/transform sees to that.
function before_new_source end

function child_source(
    parents::Tuple,
    seconds::Float64,
    own::Union{Nothing, Limit{CancellationTokenSource}},
)::CancellationTokenSource
    before_new_source(own !== nothing)
    sources = Memory{CancellationTokenSource}(undef, count(!isnothing, parents))
    filled, limit = 0, own
    for parent in parents
        parent === nothing && continue
        sources[filled += 1] = source_of(parent)
        limit === nothing && (limit = source_of(parent).limit)
    end
    source = new_source(sources, seconds, limit)
    own === nothing || (own.source = source)
    source_handle(source)
    return source
end

"""
    source_handle(source_or_token) -> UInt64

The number that names a source to the C functions `rustlowering_cancel` and
`rustlowering_is_cancelled`. It does not keep the source alive, and is harmless once that is gone.
Zero if the library is not loaded.
"""
@inline function source_handle(cancellable::Cancellable)::UInt64
    source = source_of(cancellable)
    handle = @atomic :acquire source.handle
    return handle == C_NULL ? attach!(source) : UInt64(handle)
end

# Gives a source its counterpart in the library.
@noinline function attach!(source::CancellationTokenSource)::UInt64
    LOADED[] || return 0
    parents = Memory{UInt64}(undef, length(source.parents))
    for index in eachindex(parents)
        parents[index] = source_handle(source.parents[index])
    end
    handle = @ccall LIBRARY.rl_jl_source_create(
        parents::Ptr{UInt64},
        length(parents)::Csize_t,
    )::UInt64
    cause = @atomic source.cause
    cause == NOT_CANCELLED || cancel_handle(handle, cause)
    winner, won = @atomicreplace source.handle C_NULL => Ptr{Cvoid}(handle)
    if !won
        @ccall LIBRARY.rl_jl_source_finalize(handle::Ref{UInt64})::Cvoid
        return UInt64(winner)
    end
    finalizer(cglobal((:rl_jl_source_finalize, LIBRARY)), source)
    return handle
end

cancel_handle(handle::UInt64, cause::Cause)::Bool = @ccall LIBRARY.rl_jl_source_cancel(
    handle::UInt64,
    cause::Cause,
)::Bool

"""
    cancel!(source) -> Bool

Cancel `source` and its descendants, for good. Code that runs under their tokens throws a
[`CancellationRequest`](@ref). Returns at once, with whether this call was the one that cancelled it.
"""
cancel!(source::CancellationTokenSource)::Bool = cancel_for!(source, BY_REQUEST)

function cancel_for!(source::CancellationTokenSource, cause::Cause)::Bool
    handle = source_handle(source)
    first = if handle == 0
        !iscancelled(source) && (@atomicreplace source.cause NOT_CANCELLED => cause).success
    else
        GC.@preserve source cancel_handle(handle, cause)
    end
    cause_of(source) # Recorded in the source, in case that is saved in a package image.
    first && wake_watchers()
    return first
end

"""
    iscancelled(source_or_token) -> Bool

Whether it has been cancelled. `iscancelled(nothing)` is false, so `iscancelled(CANCEL_TOKEN[])`
works anywhere.
"""
iscancelled(cancellable::Cancellable)::Bool = cause_of(source_of(cancellable)) != NOT_CANCELLED
iscancelled(::Nothing)::Bool = false

function cause_of(source::CancellationTokenSource)::Cause
    cause = @atomic source.cause
    cause == NOT_CANCELLED || return cause
    handle = source_handle(source)
    cause = if handle == 0
        any(iscancelled, source.parents) ? BY_PARENT : NOT_CANCELLED
    else
        GC.@preserve source @ccall LIBRARY.rl_jl_source_cause(handle::UInt64)::Cause
    end
    cause == NOT_CANCELLED || @atomicreplace source.cause NOT_CANCELLED => cause
    return cause
end

# The exception for code under a cancelled token. It describes the ancestor where the request began.
function cancellation_request(cancellable::Cancellable)::CancellationRequest
    origin = source_of(cancellable)
    while cause_of(origin) == BY_PARENT
        index = findfirst(iscancelled, origin.parents)
        index === nothing && break # Only a finalizer can see a parent that was already released.
        origin = origin.parents[index]
    end
    cause = cause_of(origin)
    cause == BY_TIMEOUT &&
        return CancellationRequest(:timeout, origin.seconds, nothing, origin, nothing)
    reason = cause == BY_INTERRUPT ? :interrupt : :cancelled
    return CancellationRequest(reason, Inf, nothing, origin, nothing)
end

function throw_if_cancelled(cancellable::Cancellable)::Nothing
    iscancelled(cancellable) && throw(cancellation_request(cancellable))
    return nothing
end

function Base.show(io::IO, cancellable::Cancellable)::Nothing
    state = iscancelled(cancellable) ? "cancelled" : "not cancelled"
    return print(io, nameof(typeof(cancellable)), "(", state, ")")
end

# A copy would share the handle without owning it.
Base.deepcopy_internal(source::CancellationTokenSource, ::IdDict)::CancellationTokenSource = source

# How many sources the library holds, and how many edges between them.
function source_census()::@NamedTuple{sources::Int, edges::Int}
    require_library()
    counts = Ref((sources = 0, edges = 0))
    @ccall LIBRARY.rl_jl_source_census(counts::Ptr{Cvoid})::Cvoid
    return counts[]
end

# Longer limits, of more than a century, never run out.
const LONGEST_LIMIT = 4.0e9

@noinline scope_under(token::Union{Nothing, CancellationToken})::Scope = Scope(
    current_scope(),
    CANCEL_TOKEN,
    token,
)
