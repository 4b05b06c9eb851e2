# Waiting for a `ReentrantLock` under a limit.

# How long a cancelled task still waits for a lock. Base holds its own locks for less than this, and
# takes some of them between two steps that belong together.
const LOCK_PATIENCE = 1.0e-3

# Takes a contended lock and returns true, or returns false if this wait may not be stopped.
@noinline function lock_under_limit(l::ReentrantLock)::Bool
    limit = current_limit()
    # Only autocancel marks the `finally` blocks that were entered normally, and those rely on `lock`.
    limit !== nothing && AUTOCANCEL[] || return false
    source = limit.source::CancellationTokenSource
    for _ in 1:Internals.MAX_SPIN_ITERS
        (@atomic l.havelock) & PARKED_BIT == 0 && !iscancelled(source) || break
        yield()
        trylock(l) && return true
    end
    reason = hold(source, situation(), 0)
    if reason !== nothing
        own_limit(source) === nothing || (limit.hold = reason)
        return false
    end
    last_moment = typemax(UInt64)
    # `unlock` wakes only one task. That one tries the lock, and fails only if another has it, which
    # will wake the next.
    while !trylock(l)
        if iscancelled(source)
            time_ns() > last_moment && throw(request_to_throw(source))
            last_moment = min(last_moment, time_ns() + round(UInt64, 1.0e9 * LOCK_PATIENCE))
        end
        @lock l.cond_wait begin
            @atomicreplace l.havelock LOCKED_BIT => LOCKED_BIT | PARKED_BIT
            (@atomic l.havelock) == LOCKED_BIT | PARKED_BIT && park(l.cond_wait, source)
        end
    end
    return true
end

function park(queue::ThreadSynchronizer, source::CancellationTokenSource)::Nothing
    watcher = watch(source, queue, LOCK_PATIENCE)
    try
        iscancelled(source) && wake(watcher)
        wait_undiverted(queue)
    catch error
        error isa CancellationRequest && note_thrown(source)
        rethrow()
    finally
        end_watch(watcher)
    end
    return nothing
end
