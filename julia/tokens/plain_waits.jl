# Base's own waits, which know nothing of tokens. julia/repairs sends them here under a token. A limit
# ends them, and a bare source does not.

# Like `wait(condition)`. `own_locks` is how many locks the caller releases if that throws.
wait_under_limit(condition::GenericCondition, own_locks::Int) = watching(
    () -> wait_undiverted(condition),
    condition,
    nothing,
    own_locks,
)

# Returns `call()`, which waits on `condition`. Without an `interrupt` (library_waits.jl), the caller holds
# the condition's lock, and `call` does nothing but wait.
@inline function watching(
    call::F,
    condition::GenericCondition,
    interrupt,
    own_locks::Int = 0,
) where {F}
    watcher = watch_limit(condition, own_locks, interrupt)
    watcher === nothing && return call()
    started = time_ns()
    try
        if iscancelled(watcher.source)
            is_due = interrupt === nothing && watcher.delay == 0
            is_due ? throw(cancellation_request(watcher.source)) : wake(watcher)
        end
        value = call()
        end_wait(watcher, started, false)
        return value
    catch error
        end_wait(watcher, started, error isa CancellationRequest)
        rethrow()
    end
end

# Nothing that holds a request back can change while the task waits, so this asks first.
@noinline function watch_limit(
    condition::GenericCondition,
    own_locks::Int,
    @nospecialize(interrupt),
)::Union{Nothing, Watcher}
    source = limit_source()
    source === nothing && return nothing
    reason = noted_hold(source, situation(), own_locks)
    reason === nothing && return watch(source, condition, 0.0, interrupt)
    reason === :cleanup || return nothing
    return watch(source, condition, max(allowance(source).seconds, 1.0e-3), interrupt)
end

@noinline function end_wait(watcher::Watcher, started::UInt64, was_stopped::Bool)::Nothing
    end_watch(watcher)
    if watcher.delay > 0 && iscancelled(watcher.source)
        allowed = allowance(watcher.source)
        allowed.seconds -= (time_ns() - started) / 1.0e9
        allowed.overruns += was_stopped
        allowed.last_check = 0
    end
    was_stopped && note_thrown(watcher.source)
    return nothing
end

wait_in_base(condition::GenericCondition) = wait_under_limit(
    condition,
    Int(!(condition isa Condition)),
)

# Waits until `is_done()`, which `condition` announces.
function wait_until(is_done::F, condition::ThreadSynchronizer)::Nothing where {F}
    is_done() ||
        current_limit() === nothing ||
        @lock condition while !is_done()
            wait_under_limit(condition, 1)
        end
    return nothing
end

function wait_for_task(task::Task)::Nothing
    task === current_task() && return nothing
    return wait_until(() -> istaskdone(task), task.donenotify::ThreadSynchronizer)
end

# The event loop sets the status before it takes the condition's lock to announce it.
function wait_for_process(process::Internals.Process)::Nothing
    return holding(() -> wait_until(() -> process_exited(process), process.exitnotify), process)
end

# Leaves `set` for Base's own wait to find.
function wait_for_timer(timer::Union{Timer, AsyncCondition})::Bool
    is_over() = (@atomic timer.set) || (@atomic timer.handle) == C_NULL
    (is_over() || !isopen(timer) || current_limit() === nothing) && return false
    holding(timer) do
        @lock timer.cond is_over() || wait_under_limit(timer.cond, 1) === true
    end::Bool
end

# Keeps the event loop's handle from being collected during `f`.
function holding(f::F, @nospecialize(handle)) where {F}
    Internals.preserve_handle(handle)
    try
        return f()
    finally
        Internals.unpreserve_handle(handle)
    end
end

# Notes that the task has passed something to or from another, which a late limit must not lose.
function note_hand_over(@nospecialize(partner), item)::Nothing
    limit = current_limit()
    limit !== nothing && (@atomic limit.task) === current_task() || return nothing
    limit.partner, limit.item = partner, item
    return nothing
end
