# Time limits.

"""
    with_timeout(f, seconds)

Return `f()`, or throw a [`CancellationRequest`](@ref) with the reason `:timeout` if it takes longer
than `seconds`.
"""
function with_timeout(f, seconds::Real)
    seconds >= 0 || throw(ArgumentError("a time limit must be zero or more seconds, not $seconds"))
    source = child_source((CANCEL_TOKEN[],), Float64(seconds))
    deadline = arm_deadline(source)
    value = try
        throw_if_cancelled(source)
        Base.ScopedValues.@with CANCEL_TOKEN => CancellationToken(source) f()
    finally
        disarm_deadline(source, deadline)
    end
    throw_if_cancelled(source)
    return value
end

# Longer limits, of more than a century, never run out.
const LONGEST_LIMIT = 4.0e9

function arm_deadline(source::CancellationTokenSource)::Union{Nothing, UInt64, Timer}
    source.seconds > LONGEST_LIMIT && return nothing
    source.seconds == 0 && (cancel_for!(source, BY_TIMEOUT); return nothing)
    LOADED[] || return Timer(_ -> cancel_for!(source, BY_TIMEOUT), source.seconds; spawn = true)
    time = Ref(UInt64(0))
    errno = @ccall LIBRARY.rl_jl_deadline_arm(
        source_handle(source)::UInt64,
        ceil(UInt64, source.seconds * 1.0e9)::UInt64,
        time::Ref{UInt64},
    )::Cint
    errno == 0 || systemerror("starting the thread that keeps deadlines", errno)
    return time[]
end

disarm_deadline(::CancellationTokenSource, ::Nothing)::Nothing = nothing
disarm_deadline(::CancellationTokenSource, timer::Timer)::Nothing = close(timer)
function disarm_deadline(source::CancellationTokenSource, time::UInt64)::Nothing
    return @ccall LIBRARY.rl_jl_deadline_disarm(source_handle(source)::UInt64, time::UInt64)::Cvoid
end
