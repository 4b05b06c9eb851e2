# Running a function under a limit, and what it ends with.

const OwnLimit = Limit{CancellationTokenSource}

source_of(limit::OwnLimit)::CancellationTokenSource = limit.source

@noinline function new_limit(seconds::Float64)::OwnLimit
    Transform.raise_level(Transform.DIVERTED)
    start_dispatcher()
    limit = OwnLimit()
    child_source((CANCEL_TOKEN[],), seconds, limit)
    return limit
end

const OPEN_LIMITS = OwnLimit[]
const OPEN_LIMITS_LOCK = Threads.SpinLock()

Transform.has_open_limit()::Bool = @lock OPEN_LIMITS_LOCK !isempty(OPEN_LIMITS)

# `frame` is an address on the stack outside all that will run under the limit.
@noinline function open!(limit::OwnLimit, frame::UInt)::Nothing
    limit.start, limit.frame = situation(), frame
    @atomic limit.task = current_task()
    @lock OPEN_LIMITS_LOCK limit.position = length(push!(OPEN_LIMITS, limit))
    return nothing
end

@noinline function start_clock!(limit::OwnLimit)::Nothing
    limit.deadline === nothing && (limit.deadline = arm_deadline(source_of(limit)))
    return nothing
end

# Afterwards nothing in the limit refers to this process, so its source may go into a package image.
@noinline function close!(limit::OwnLimit)::Nothing
    disarm_deadline(source_of(limit), limit.deadline)
    limit.deadline = nothing
    @atomic limit.task = nothing
    @lock OPEN_LIMITS_LOCK begin
        moved = pop!(OPEN_LIMITS)
        moved === limit || (OPEN_LIMITS[limit.position] = moved)
        moved.position = limit.position
    end
    # The dispatcher never runs in a program that does not yield.
    iscancelled(source_of(limit)) && Tokens.wake_watchers()
    return nothing
end

function run_under(f::F, limit::OwnLimit) where {F}
    source = source_of(limit)
    open!(limit, LOADED[] ? (@ccall LIBRARY.rl_jl_frame_address()::UInt) : UInt(0))
    value = try
        # Dynamic dispatch, under the token, is where code without checks is replaced.
        @in_scope scope_under(CancellationToken(source)) Internals.inferencebarrier(start)(f, limit)
    catch error
        close!(limit)
        limit.partner = limit.item = nothing
        is_passed_on(error, source) ? throw(cancellation_request(source)) : rethrow()
    end
    finish!(limit, value)
    return value::Internals.result_type(f)
end

# The time that it takes to compile this, with all that `f` calls directly, is not the limit's.
function start(f::F, limit::OwnLimit) where {F}
    start_clock!(limit)
    limit.has_begun = true
    throw_if_cancelled(source_of(limit))
    return f()
end

# Whether `error` only wraps requests that came with the cancellation of `source`.
@noinline function is_passed_on(@nospecialize(error), source::CancellationTokenSource)::Bool
    return !(error isa CancellationRequest) && iscancelled(source) && request_in(error) !== nothing
end

# Closes the limit of a function that has returned `value`, and throws if that was late.
@noinline Base.@nospecializeinfer function finish!(limit::OwnLimit, @nospecialize(value))::Nothing
    close!(limit)
    partner, item, source = limit.partner, limit.item, source_of(limit)
    limit.partner = limit.item = nothing
    partner === nothing || Tokens.note_hand_over(partner, item)
    iscancelled(source) || return nothing
    # To throw would leave the lock with nobody to release it.
    locks_held() > limit.start.locks && return nothing
    # Or it would lose an item that came at the last moment. `@sync` and `asyncmap` use channels too,
    # but close them.
    if partner !== nothing
        (value === item && value !== nothing) && return nothing
        limit.has_thrown || (partner isa Channel && !isopen(partner)) || return nothing
    end
    throw(late_request(source, value))
end

function late_request(source::CancellationTokenSource, @nospecialize(value))::CancellationRequest
    (; reason, seconds, origin) = cancellation_request(source)
    return CancellationRequest(reason, seconds, Some{Any}(value), origin, nothing)
end
