# Waiting for a `ReentrantLock` under a limit.

# How long a wait for a lock lasts before it can be stopped. Base holds its own locks for less than this,
# and takes some of them between two steps that belong together.
const LOCK_PATIENCE = 1.0e-3

# Takes a contended lock and returns true, or returns false if this wait may not be stopped.
@noinline function lock_under_limit(l::ReentrantLock)::Bool
    source = limit_source()
    # Cleanup relies on `lock`, and the `finally` blocks of code for an image have no marks.
    source !== nothing && (AUTOCANCEL[] || !Base.generating_output()) || return false
    for _ in 1:Internals.MAX_SPIN_ITERS
        (@atomic l.havelock) & PARKED_BIT == 0 && !iscancelled(source) || break
        yield()
        trylock(l) && return true
    end
    noted_hold(source, situation(), 0; heeds_marks = true) === nothing || return false
    started = time_ns()
    # `unlock` wakes only one task. That one tries the lock, and fails only if another has it, which
    # will wake the next.
    while !trylock(l)
        is_patient = time_ns() - started < 1.0e9 * LOCK_PATIENCE
        iscancelled(source) && !is_patient && throw(request_to_throw(source))
        @lock l.cond_wait begin
            @atomicreplace l.havelock LOCKED_BIT => LOCKED_BIT | PARKED_BIT
            (@atomic l.havelock) == LOCKED_BIT | PARKED_BIT && park(l.cond_wait, source)
        end
    end
    return true
end

# Returns when the lock has been released, or `source` is cancelled. If it is so already, that is after a pause.
function park(queue::ThreadSynchronizer, source::CancellationTokenSource)::Nothing
    watcher = watch(source, queue, iscancelled(source) ? LOCK_PATIENCE : 0.0)
    try
        iscancelled(source) && wake(watcher)
        wait_undiverted(queue)
    catch error
        error isa CancellationRequest || rethrow()
    finally
        end_watch(watcher)
    end
    return nothing
end
