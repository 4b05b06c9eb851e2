# Waking blocked tasks when a source is cancelled.
#
# A task that blocks under a token leaves a `Watcher` here. `cancel!` wakes the watchers itself. A
# native thread cannot run Julia code, so it signals an `AsyncCondition` and a dispatcher task does.
#
# A waiter is woken only under its condition's lock, and only while it is still in that condition's
# queue. So either the request or `notify` wakes it, never both, and no notification is used up.

const LockedCondition = Union{Base.ThreadSynchronizer, Threads.Condition}

mutable struct Watcher
    const source::CancellationTokenSource
    const task::Task
    # What the task waits on, or `nothing` for an `Extent`, whose plain waits have to be searched for.
    const condition::Union{Nothing, LockedCondition}
    # Whether the wait is still going on. The waiter clears it under the condition's lock.
    @atomic active::Bool
    arrival::Int
    # Its index among its source's watchers, or zero if it is not listed.
    position::Int
    # Whether it is counted in `WATCHERS.overdue`.
    is_overdue::Bool
end

mutable struct WatchList
    const lock::Threads.SpinLock
    const by_handle::Dict{UInt64, Vector{Watcher}}
    # How many extents are cancelled and still open.
    @atomic overdue::Int
    # Whether an extent has been cancelled since the last sweep began.
    @atomic needs_sweep::Bool
    @atomic arrivals::Int
    @atomic signal::Union{Nothing, Base.AsyncCondition}
end

const WATCHERS = WatchList(Threads.SpinLock(), Dict(), 0, false, 0, nothing)

# A source that is cancelled already may never fire: the caller has to check it afterwards.
function watch(source::CancellationTokenSource, condition::Union{Nothing, LockedCondition})::Watcher
    handle = source_handle(source)
    watcher = Watcher(source, current_task(), condition, true, 0, 0, false)
    @lock WATCHERS.lock begin
        watcher.arrival = @atomic WATCHERS.arrivals += 1
        watchers = get!(Vector{Watcher}, WATCHERS.by_handle, handle)
        push!(watchers, watcher)
        watcher.position = length(watchers)
        watcher.position == 1 && set_watched(handle, true)
    end
    condition === nothing && iscancelled(source) && unwatch(watcher)
    return watcher
end

function unwatch(watcher::Watcher)::Nothing
    @lock WATCHERS.lock unlist!(watcher)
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
    # Removing a task from Base's queues takes constant time only at the front.
    sort!(fired; by = watcher -> watcher.arrival, alg = MergeSort)
    for watcher in fired
        watcher.condition === nothing ? signal_dispatcher() : wake(watcher)
    end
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
    for watcher in fired
        unlist!(watcher)
        watcher.condition === nothing || continue
        @atomic WATCHERS.needs_sweep = true
        @atomic WATCHERS.overdue += 1
        watcher.is_overdue = true
    end
    return fired
end

function end_watch_of_extent(watcher::Watcher)::Nothing
    # If it has fired, a sweep is owed to the tasks that it leaves behind. That is noted now, because
    # the dispatcher never runs in a program that does not yield, and watchers would pile up.
    iscancelled(watcher.source) && wake_watchers()
    @lock WATCHERS.lock begin
        @atomic WATCHERS.overdue -= watcher.is_overdue
        unlist!(watcher)
    end
    return nothing
end

function wake(watcher::Watcher)::Nothing
    condition = watcher.condition::LockedCondition
    if trylock(condition.lock)
        wake_and_unlock(watcher)
    else
        schedule(helper_task(() -> (lock(condition.lock); wake_and_unlock(watcher))))
    end
    return nothing
end

function wake_and_unlock(watcher::Watcher)::Nothing
    condition = watcher.condition::LockedCondition
    try
        if (@atomic watcher.active) && watcher.task.queue === condition.waitq
            schedule(watcher.task, cancellation_request(watcher.source); error = true)
        end
    finally
        unlock(condition.lock)
    end
    return nothing
end

# A task that is under no token, and may run on any thread of `pool`.
function helper_task(@nospecialize(work), pool::Symbol = :interactive)::Task
    task = Task(work)
    setfield!(task, :sticky, false)
    setfield!(task, :scope, nothing)
    Threads._spawn_set_thrpool(task, pool)
    return task
end

const DISPATCHER_LOCK = ReentrantLock()

# Call this before `watch`, with no spin lock held.
function start_dispatcher()::Nothing
    (@atomic WATCHERS.signal) === nothing && LOADED[] || return nothing
    @lock DISPATCHER_LOCK if (@atomic WATCHERS.signal) === nothing
        signal = Base.AsyncCondition()
        # Precompilation waits for open handles before it ends.
        Base.generating_output() && atexit(() -> finalize(signal))
        set_waker(cglobal(:uv_async_send), signal.handle)
        # This runs before the finalizer that closes the handle.
        finalizer(forget_waker, signal)
        await_signal(signal)
        @atomic WATCHERS.signal = signal
    end
    return nothing
end

set_waker(send::Ptr{Cvoid}, handle::Ptr{Cvoid})::Nothing = @ccall LIBRARY.rl_jl_source_set_waker(
    send::Ptr{Cvoid},
    handle::Ptr{Cvoid},
)::Cvoid

forget_waker(::Base.AsyncCondition)::Nothing = set_waker(C_NULL, C_NULL)

signal_dispatcher()::Nothing = LOADED[] ? (@ccall LIBRARY.rl_jl_source_wake()::Cvoid) : nothing

# Each signal gets a new task. A lasting one would often be the task that an idle thread last ran,
# and so the one that Julia hands Ctrl-C to.
function await_signal(signal::Base.AsyncCondition)::Nothing
    task = helper_task(dispatch)
    @lock signal.cond (@atomic signal.set) ? schedule(task) : Base._wait2(signal.cond, task)
    return nothing
end

function dispatch()::Nothing
    signal = @lock DISPATCHER_LOCK (@atomic WATCHERS.signal)::Base.AsyncCondition
    isopen(signal) || return nothing
    @atomic signal.set = false
    try
        wake_watchers()
        sweep_if_overdue()
    finally
        await_signal(signal)
    end
    return nothing
end
