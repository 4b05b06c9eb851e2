# Ending a wait that lies inside a function of Sockets or FileWatching, which is called as it is.
#
# The watcher is listed before the function takes the condition's lock, so a request may come before the
# task is in the queue. A helper tries again until it is, or the call is over.
#
# An *interrupt* is given the watcher. It ends the wait, and tells whether the task was in it.

const RETRY_SECONDS = 1.0e-3

struct Interruption
    watcher::Watcher
end

function (work::Interruption)()::Nothing
    watcher = work.watcher
    watcher.delay > 0 && sleep(watcher.delay)
    while (@atomic watcher.active) && !(watcher.interrupt(watcher)::Bool)
        sleep(RETRY_SECONDS)
    end
    return nothing
end

# A socket that receives with no task waiting drops the datagram, so both end under one lock.
struct StopReceiving
    socket::Internals.UDPSocket
end

function (stop::StopReceiving)(watcher::Watcher)::Bool
    iolock_begin()
    was_queued = throw_in(watcher)
    queue = stop.socket.recvnotify
    was_queued && @lock(queue, isempty(queue)) && Internals.stop_receiving(stop.socket)
    iolock_end()
    return was_queued
end

# After an exception, the wait of a `PollingFileWatcher` releases a lock that it does not hold. So it
# is told that there is no change, as `close` would.
function report_no_change(watcher::Watcher)::Bool
    condition = watcher.condition::ThreadSynchronizer
    @lock condition begin
        is_queued(watcher) || return false
        Internals.list_deletefirst!(condition.waitq, watcher.task)
        schedule(watcher.task, false)
    end
    return true
end

# A call of the resolver. Nothing can end it, so it runs in a task of its own, which owns the request.
mutable struct Lookup{F, Query}
    const f::F
    const query::Query
    answer::Any
    has_failed::Bool
end

function (lookup::Lookup)()::Nothing
    try
        lookup.answer = lookup.f(lookup.query)
    catch error
        lookup.answer, lookup.has_failed = error, true
    end
    return nothing
end

@noinline function look_up(f::F, query) where {F}
    lookup = Lookup(f, query, nothing, false)
    wait_for_task(schedule(helper_task(lookup)))
    return lookup.has_failed ? throw(lookup.answer) : lookup.answer
end
