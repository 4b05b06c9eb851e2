# Waking blocked tasks when a source is cancelled.
#
# A task that blocks under a token leaves a `Watcher` here. `cancel!` wakes the watchers itself. A
# native thread cannot run Julia code, so it signals an `AsyncCondition` and a dispatcher task does.
#
# A waiter is woken only under its condition's lock, and only while it is still in that condition's
# queue. So either the request or `notify` wakes it, never both, and no notification is used up.

const LockedCondition = Union{ThreadSynchronizer, Threads.Condition}

mutable struct Watcher
    const source::CancellationTokenSource
    const task::Task
    const condition::Union{LockedCondition, Condition}
    # How long after the cancellation it is woken.
    const delay::Float64
    # What ends the wait, if that is not ours (library_waits.jl).
    const interrupt::Any
    # Whether the wait is still going on. The waiter clears it under the condition's lock.
    @atomic active::Bool
    arrival::Int
    # Its index among its source's watchers, or zero if it is not listed.
    position::Int
    # The task ahead of it in the condition's queue, as far as is known. Under the condition's lock.
    before::Union{Nothing, Task}
end

mutable struct WatchList
    const lock::Threads.SpinLock
    const by_handle::Dict{UInt64, Vector{Watcher}}
    # Each task's watcher, until its wait ends.
    const by_task::IdDict{Task, Watcher}
    @atomic arrivals::Int
    @atomic signal::Union{Nothing, AsyncCondition}
end

const WATCHERS = WatchList(Threads.SpinLock(), Dict(), IdDict(), 0, nothing)

# A source that is cancelled already may never fire: the caller has to check it afterwards.
function watch(
    source::CancellationTokenSource,
    condition::GenericCondition,
    delay::Float64,
    @nospecialize(interrupt = nothing),
)::Watcher
    handle = source_handle(source)
    before = Internals.last_in_queue(condition)
    watcher = Watcher(source, current_task(), condition, delay, interrupt, true, 0, 0, before)
    @lock WATCHERS.lock begin
        WATCHERS.by_task[watcher.task] = watcher
        watcher.arrival = @atomic WATCHERS.arrivals += 1
        watchers = get!(Vector{Watcher}, WATCHERS.by_handle, handle)
        push!(watchers, watcher)
        watcher.position = length(watchers)
        watcher.position == 1 && set_watched(handle, true)
    end
    return watcher
end

function end_watch(watcher::Watcher)::Nothing
    @atomic watcher.active = false
    @lock WATCHERS.lock begin
        delete!(WATCHERS.by_task, watcher.task)
        unlist!(watcher)
    end
    return nothing
end

function unlist!(watcher::Watcher)::Nothing
    watcher.position == 0 && return nothing
    handle = source_handle(watcher.source)
    watchers = WATCHERS.by_handle[handle]
    moved = pop!(watchers)
    moved === watcher || (watchers[watcher.position] = moved)
    moved.position = watcher.position
    watcher.position = 0
    isempty(watchers) || return nothing
    delete!(WATCHERS.by_handle, handle)
    return set_watched(handle, false)
end

function set_watched(handle::UInt64, watched::Bool)::Nothing
    handle == 0 && return nothing
    return @ccall LIBRARY.rl_jl_source_set_watched(handle::UInt64, watched::Bool)::Cvoid
end

# Wakes whatever watches a source that has been cancelled. Never blocks.
function wake_watchers()::Nothing
    (@atomic WATCHERS.arrivals) == 0 && return nothing
    fired = @lock WATCHERS.lock take_fired!()
    # In the order of their queues, in which each is then at the front.
    protected(() -> foreach(wake, sort!(fired; by = watcher -> watcher.arrival, alg = MergeSort)))
    return nothing
end

function take_fired!()::Vector{Watcher}
    fired, none = Watcher[], Watcher[]
    if LOADED[]
        while (handle = @ccall LIBRARY.rl_jl_source_next_fired()::UInt64) != 0
            append!(fired, get(WATCHERS.by_handle, handle, none))
        end
    else
        all = get(WATCHERS.by_handle, UInt64(0), none)
        append!(fired, filter(watcher -> iscancelled(watcher.source), all))
    end
    foreach(unlist!, fired)
    return fired
end

function wake(watcher::Watcher)::Nothing
    watcher.interrupt === nothing || return (schedule(helper_task(Interruption(watcher))); nothing)
    condition = watcher.condition
    if watcher.delay == 0 && !(condition isa Condition) && trylock(condition.lock)
        throw_and_unlock(watcher)
        return nothing
    end
    helper = helper_task(LateWake(watcher))
    if condition isa Condition
        # It has no lock, and belongs to one thread.
        helper.sticky = true
        Internals.set_thread!(helper, condition.lock.ownertid)
    end
    schedule(helper)
    return nothing
end

# The work of a task that wakes one watcher. Unlike a closure, it can be named for precompilation.
struct LateWake
    watcher::Watcher
end

function (work::LateWake)()::Nothing
    work.watcher.delay > 0 && sleep(work.watcher.delay)
    throw_in(work.watcher)
    return nothing
end

is_queued(watcher::Watcher)::Bool = (@atomic watcher.active) &&
    watcher.task.queue === watcher.condition.waitq

# Throws the request in the task if it is waiting, and returns whether it was.
throw_in(watcher::Watcher)::Bool = (lock(watcher.condition.lock); throw_and_unlock(watcher))

function throw_and_unlock(watcher::Watcher)::Bool
    try
        is_queued(watcher) || return false
        leave_queue!(watcher)
        schedule(watcher.task, cancellation_request(watcher.source); error = true)
        return true
    finally
        unlock(watcher.condition.lock)
    end
end

# Base's queues are linked one way, so it would search for the task past all that wait ahead of it.
function leave_queue!(watcher::Watcher)::Nothing
    task, before = watcher.task, watcher.before
    before === nothing && return nothing
    if task.next !== nothing
        behind = @lock WATCHERS.lock get(WATCHERS.by_task, task.next, nothing)
        behind === nothing || (behind.before = before)
    end
    return Internals.leave_queue!(watcher.condition, task, before)
end

const DISPATCHER_LOCK = ReentrantLock()

# Call this before `watch`, with no spin lock held.
function start_dispatcher()::Nothing
    (@atomic WATCHERS.signal) === nothing && LOADED[] || return nothing
    @lock DISPATCHER_LOCK if (@atomic WATCHERS.signal) === nothing
        signal = AsyncCondition()
        # Precompilation waits for open handles before it ends.
        Base.generating_output() && atexit(stop_dispatcher)
        set_waker(cglobal(:uv_async_send), signal.handle)
        # This runs before the finalizer that closes the handle.
        finalizer(forget_waker, signal)
        await_signal(signal)
        @atomic WATCHERS.signal = signal
    end
    return nothing
end

stop_dispatcher()::Nothing = finalize(@atomicswap WATCHERS.signal = nothing)

set_waker(send::Ptr{Cvoid}, handle::Ptr{Cvoid})::Nothing = @ccall LIBRARY.rl_jl_source_set_waker(
    send::Ptr{Cvoid},
    handle::Ptr{Cvoid},
)::Cvoid

forget_waker(::AsyncCondition)::Nothing = set_waker(C_NULL, C_NULL)

# Each signal gets a new task. A lasting one would often be the task that an idle thread last ran,
# and so the one that Julia hands Ctrl-C to.
function await_signal(signal::AsyncCondition)::Nothing
    task = helper_task(dispatch)
    @lock signal.cond (@atomic signal.set) ? schedule(task) : Internals._wait2(signal.cond, task)
    return nothing
end

function dispatch()::Nothing
    signal = @lock DISPATCHER_LOCK @atomic WATCHERS.signal
    signal !== nothing && isopen(signal) || return nothing
    @atomic signal.set = false
    try
        wake_watchers()
    finally
        await_signal(signal)
    end
    return nothing
end
