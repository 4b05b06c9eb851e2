# Time limits.

"""
    with_timeout(f, seconds; grace = nothing, kill_processes = false)

Return `f()`, or throw a [`CancellationRequest`](@ref) with the reason `:timeout` if it takes longer
than `seconds`. `f` and the tasks that it spawns run under a child of the current token, so limits
nest. They stop at their next check, or in a `sleep`, `take!`, `put!`, `wait` or `fetch`,
or while they wait for a stream or a lock. With `kill_processes`, the processes that they have started
are then killed.
[`autocancel!`](@ref) gives all Julia code checks.

If `f` cannot be stopped and returns late, the request is thrown then, with the value in its `result`
field. But if `f` has just passed an item through a channel, has read from a stream, or returns holding a lock or a permit,
that cannot be undone, and its value is returned.

With `grace`, `f` runs in a task of its own in the default pool, and its compilation counts towards
`seconds`. If it has not ended `grace` seconds after it was cancelled, the request is thrown anyway, with
the [`AbandonedWork`](@ref) in its `abandoned` field. This needs an interactive thread, as `julia` has
unless it is started with `--threads=1` or `--threads=N,0`.

```julia
with_timeout(0.2) do
    solve(problem)
end
```
"""
function with_timeout(
    f::F,
    seconds::Real;
    grace::Union{Nothing, Real} = nothing,
    kill_processes::Bool = false,
) where {F}
    grace === nothing || return run_with_grace(f, seconds, grace, kill_processes)
    limit = timed_limit(seconds)
    kill_processes || return run_under(f, limit)
    return Internals.inferencebarrier(run_killing_processes)(f, limit)::Internals.result_type(f)
end

function timed_limit(seconds::Real)::OwnLimit
    seconds >= 0 || throw(ArgumentError("a time limit must be zero or more seconds, not $seconds"))
    return new_limit(Float64(seconds))
end

function arm_deadline(source::CancellationTokenSource)::Union{Nothing, UInt64, Timer}
    source.seconds > LONGEST_LIMIT && return nothing
    source.seconds == 0 && (cancel_for!(source, BY_TIMEOUT); return nothing)
    LOADED[] || return Internals.inferencebarrier(start_timer)(source)::Timer
    time = Ref(UInt64(0))
    errno = @ccall LIBRARY.rl_jl_deadline_arm(
        source_handle(source)::UInt64,
        ceil(UInt64, source.seconds * 1.0e9)::UInt64,
        time::Ref{UInt64},
    )::Cint
    errno == 0 || systemerror("starting the thread that keeps deadlines", errno)
    return time[]
end

# Without the library, a deadline needs the event loop.
start_timer(source::CancellationTokenSource)::Timer = Timer(
    _ -> cancel_for!(source, BY_TIMEOUT),
    source.seconds;
    spawn = true,
)

disarm_deadline(::CancellationTokenSource, ::Nothing)::Nothing = nothing
disarm_deadline(::CancellationTokenSource, timer::Timer)::Nothing = finalize(timer)
function disarm_deadline(source::CancellationTokenSource, time::UInt64)::Nothing
    return @ccall LIBRARY.rl_jl_deadline_disarm(source_handle(source)::UInt64, time::UInt64)::Cvoid
end
