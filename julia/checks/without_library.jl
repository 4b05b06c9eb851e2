# What a poll does where the library is missing.

# `key` is the token that the check names, if it names one.
function poll_without_library(
    token::CancellationToken,
    key::Union{Nothing, CancellationToken},
    site::Site,
)::Nothing
    if time_ns() >= NEXT_LOOK[]
        NEXT_LOOK[] = time_ns() + NANOSECONDS_BETWEEN_LOOKS
        notice_deadlines(token.source)
    end
    iscancelled(token) || return nothing
    here = Situation(
        locks_held(),
        Internals.defers_signals(),
        0,
        false,
        Internals.is_in_finalizer(),
        Internals.is_in_generator(),
        0,
    )
    site != EXPLICIT && Internals.is_called_by_library() && return nothing
    return throw_request(key, site, here)
end

# A deadline is a `Timer` here, and a busy loop starves the event loop. So polls look at the clock.
const NEXT_LOOK = Threads.Atomic{UInt64}(0)
const NANOSECONDS_BETWEEN_LOOKS = 1_000_000

function notice_deadlines(source::CancellationTokenSource)::Nothing
    limit = source.limit
    timer = limit !== nothing && limit.source === source ? limit.deadline : nothing
    timer isa Timer && Internals.is_due(timer) && Tokens.cancel_for!(source, Tokens.BY_TIMEOUT)
    return foreach(notice_deadlines, source.parents)
end
