# Base's waits. Those on a spin lock's condition are diverted one by one, since the rest of them are
# locks and streams, and the ends of `@sync` and `@threads`, which must outlast their tasks.

wait_for_condition(::Original, condition::GenericCondition) = Tokens.wait_in_base(condition)
divert(
    INSTEAD,
    wait_for_condition,
    which(wait, (Condition,));
    only = Tuple{Union{Condition, Threads.Condition}},
)

before_wait(_, ::typeof(wait), task::Task)::Nothing = Tokens.wait_for_task(task)
divert(BEFORE, before_wait, keyword_body(wait, (Task,)))

# Only `open(f, command)` waits without syncing, after an error in `f`. A timer of its own then ends the process.
function before_wait(process::Process, is_synced::Bool)::Nothing
    source = Tokens.limit_source()
    is_synced || source === nothing || !Tokens.is_being_handled(source) || rethrow()
    return Tokens.wait_for_process(process)
end
divert(BEFORE, before_wait, which(wait, (Process, Bool)))

# Otherwise Base waits on a channel.
function before_wait(tasks::Vector{Task}, ::Bool, all::Bool, failfast::Bool)::Nothing
    ((all && !failfast) || length(tasks) <= 1) && foreach(Tokens.wait_for_task, tasks)
    return nothing
end
divert(BEFORE, before_wait, PRIVATE_METHODS.wait_multiple)

# Each of several waiters is woken, and only the first would find the timer still set.
function wait_for_timer(original, timer::Union{Timer, AsyncCondition})::Nothing
    Tokens.wait_for_timer(timer) || return original(timer)
    @atomic timer.set = false
    return nothing
end
divert(INSTEAD, wait_for_timer, which(wait, (Timer,)))

function poll(original, interval::Real, ::typeof(timedwait), is_done, seconds::Real)::Symbol
    interval >= 1.0e-3 && current_limit() !== nothing ||
        return original(interval, timedwait, is_done, seconds)
    started = time_ns()
    is_done() && return :ok
    timer = Timer(interval; interval)
    try
        while true
            wait(timer)
            is_done() && return :ok
            time_ns() - started > 1.0e9 * seconds && return :timed_out
        end
    finally
        finalize(timer) # Unlike `close`, this does not wait for the event loop.
    end
end
divert(INSTEAD, poll, keyword_body(timedwait, (Function, Float64)))

after_hand_over(
    value,
    partner::Union{Channel, Base.Semaphore},
    _...,
)::Nothing = Tokens.note_hand_over(partner, value)
divert(AFTER, after_hand_over, which(take!, (Channel{Any},)))
divert(AFTER, after_hand_over, which(put!, (Channel{Any}, Any)))
divert(AFTER, after_hand_over, which(Base.acquire, (Base.Semaphore,)))

after_release(_, ::Base.Semaphore)::Nothing = Tokens.note_hand_over(nothing, nothing)
divert(AFTER, after_release, which(Base.release, (Base.Semaphore,)))

# The task that reports a failure would inherit the token, and be stopped by the very request that it reports.
divert(INSTEAD, shielded, which(errormonitor, (Task,)))
