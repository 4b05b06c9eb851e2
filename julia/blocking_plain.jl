# Ending Base's own `sleep`, `take!`, `put!`, `wait` and `fetch`, which know nothing of tokens.
#
# All of them park in `wait(::GenericCondition)`. `schedule(task, exception; error = true)` ends that,
# but races with `notify` unless the condition's lock is held, and a task records only the queue
# that it is in. The lock is in the parked function's GC frame, so a *sweep* does this for each task:
#
# 1. Claim it, as the scheduler does before it runs a task. Now no thread can resume it, and its
#    stack holds still. A task that belongs to a thread is claimed from that thread.
# 2. Check by its backtrace that this is a wait whose callers survive an exception.
# 3. Take the lock from its frame, and lock it.
# 4. If the task is still in the queue, nothing has been handed to it: remove it and schedule it
#    with the request. Otherwise it has been notified, and is left to go on.
#
# A task may block only after the request was made, so sweeps repeat while an extent is overdue.

const FIRST_PAUSE = 0.001
const LONGEST_PAUSE = 0.05

# A thread's id, or the name of a pool for tasks that belong to no thread.
const Home = Union{Int, Symbol}

# Only the dispatcher uses this.
mutable struct Sweeps
    # The task that does the work in each home. A busy thread gets no second one.
    const helpers::IdDict{Home, Task}
    # The source whose deadline starts the next sweep, and the time before it.
    alarm::Union{Nothing, CancellationTokenSource}
    pause::Float64
end

const SWEEPS = Sweeps(IdDict(), nothing, FIRST_PAUSE)

function sweep_if_overdue()::Nothing
    has_news = @atomicswap WATCHERS.needs_sweep = false
    has_news || iscancelled(SWEEPS.alarm) || return nothing
    SWEEPS.alarm = nothing
    sweep() && (@atomic WATCHERS.overdue) == 0 && return nothing
    return set_alarm(has_news ? FIRST_PAUSE : min(2 * SWEEPS.pause, LONGEST_PAUSE))
end

function set_alarm(pause::Float64)::Nothing
    alarm = child_source((), pause, false)
    SWEEPS.alarm, SWEEPS.pause = alarm, pause
    set_watched(source_handle(alarm), true)
    arm_deadline(alarm)
    return nothing
end

# Returns false if a thread has yet to get to its part of an earlier sweep.
function sweep()::Bool
    parked = IdDict{Home, Vector{Task}}()
    for task in @ccall jl_live_tasks()::Ref{Vector{Any}}
        task isa Task && task.queue !== nothing && overdue_source(task) !== nothing || continue
        thread = Threads.threadid(task)
        home = thread == 0 ? Threads.threadpool(task) : thread
        home === :foreign || push!(get!(Vector{Task}, parked, home), task)
    end
    reached_all = true
    for (home, tasks) in parked
        if haskey(SWEEPS.helpers, home) && !istaskdone(SWEEPS.helpers[home])
            reached_all = false
        else
            SWEEPS.helpers[home] = start_in(EndWaits(tasks), home)
        end
    end
    return reached_all
end

# The work of one helper. Unlike a closure, it can be named for precompilation.
struct EndWaits
    tasks::Vector{Task}
end

(work::EndWaits)()::Nothing = foreach(end_wait, work.tasks)

function start_in(@nospecialize(work), home::Home)::Task
    home isa Symbol && return schedule(helper_task(work, home))
    task = helper_task(work, :default)
    setfield!(task, :sticky, true)
    set_thread(task, home)
    return schedule(task)
end

set_thread(task::Task, thread::Int)::Bool = 1 ==
    @ccall jl_set_task_tid(task::Any, (thread - 1)::Cint)::Cint

# The source that governs `task`, if a cancelled extent is above it.
function overdue_source(task::Task)::Union{Nothing, CancellationTokenSource}
    scope = getfield(task, :scope)
    scope isa Base.ScopedValues.Scope || return nothing
    token = get(scope.values, CANCEL_TOKEN, nothing)
    token isa CancellationToken || return nothing
    iscancelled(token) || return nothing
    pending, seen = [token.source], IdSet{CancellationTokenSource}()
    while !isempty(pending)
        source = pop!(pending)
        iscancelled(source) && source ∉ seen || continue
        source.ends_waits && return token.source
        push!(seen, source)
        append!(pending, source.parents)
    end
    return nothing
end

# Nothing here may yield: the claim is this thread's.
function end_wait(task::Task)::Nothing
    was_free = Threads.threadid(task) == 0
    set_thread(task, Threads.threadid()) || return nothing
    request = try
        dequeue_if_overdue(task)
    finally
        was_free && @ccall LIBRARY.rl_jl_task_unclaim(task::Any)::Cvoid
    end
    request === nothing || schedule(task, request; error = true)
    return nothing
end

function dequeue_if_overdue(task::Task)::Union{Nothing, CancellationRequest}
    queue = task.queue
    queue isa Base.IntrusiveLinkedList{Task} && istaskstarted(task) || return nothing
    queue === Base.workqueue_for(Threads.threadid()).queue && return nothing
    source = overdue_source(task)
    source === nothing && return nothing
    lock_type = lock_type_of_wait(task)
    request = cancellation_request(source)
    if lock_type === Base.AlwaysLockedST
        # A plain `Condition` is used only on the thread where the task began to wait.
        task.sticky || Threads.maxthreadid() - Threads.ngcthreads() <= 1 || return nothing
        return dequeue(task, queue) ? request : nothing
    end
    guard = lock_type === nothing ? nothing : lock_of_wait(task, queue, lock_type)
    guard !== nothing && trylock_briefly(guard) || return nothing
    dequeued = dequeue(task, queue)
    unlock(guard)
    return dequeued ? request : nothing
end

function dequeue(task::Task, queue::Base.IntrusiveLinkedList{Task})::Bool
    task.queue === queue || return false
    Base.list_deletefirst!(queue, task)
    return true
end

function trylock_briefly(guard::Union{ReentrantLock, Threads.SpinLock})::Bool
    for _ in 1:100
        trylock(guard) && return true
        @ccall jl_cpu_pause()::Cvoid
    end
    return false
end

function lock_of_wait(
    task::Task,
    queue::Base.IntrusiveLinkedList{Task},
    lock_type::DataType,
)::Union{Nothing, ReentrantLock, Threads.SpinLock}
    # The part of the stack that is in use, then the whole of it.
    bounds = zeros(UInt, 4)
    GC.@preserve bounds @ccall jl_active_task_stack(
        task::Any,
        pointer(bounds, 1)::Ptr{UInt},
        pointer(bounds, 2)::Ptr{UInt},
        pointer(bounds, 3)::Ptr{UInt},
        pointer(bounds, 4)::Ptr{UInt},
    )::Cvoid
    guard = @ccall LIBRARY.rl_jl_task_lock_of(
        task::Any,
        bounds::Ptr{UInt},
        queue::Any,
        lock_type::Any,
    )::Ptr{Cvoid}
    guard == C_NULL && return nothing
    # fatou-ignore discouraged-function: the claimed task's frame keeps the lock alive
    return unsafe_pointer_to_objref(guard)::Union{ReentrantLock, Threads.SpinLock}
end

# The innermost return addresses of a parked task.
const WaitSite = NTuple{12, UInt}

const WAIT_SITES = IdDict{Any, Any}()

# The type of the lock of the condition that `task` waits on, if that wait may be ended.
function lock_type_of_wait(task::Task)::Union{Nothing, DataType}
    trace = zeros(UInt, 32) # Julia keeps room for the longest kind of entry.
    @ccall jl_record_backtrace(
        task::Any,
        trace::Ptr{UInt},
        length(trace)::Csize_t,
        false::Cint,
    )::Tuple{Csize_t, Cint}
    # This marks a frame of the interpreter, whose entry holds no addresses.
    interpreted = findfirst(==(typemax(UInt)), trace)
    interpreted === nothing || fill!(view(trace, interpreted:length(trace)), 0)
    site = ntuple(index -> trace[index], Val(12))
    return remembered(() -> judge_wait(site), WAIT_SITES, site)
end

function judge_wait(site::WaitSite)::Union{Nothing, DataType}
    frames = StackTraces.StackFrame[]
    for address in site
        address == 0 ||
            startswith(basename(native_origin(Ptr{Cvoid}(address))[1]), "libjulia") ||
            append!(frames, StackTraces.lookup(Ptr{Cvoid}(address)))
    end
    filter!(frame -> !frame.from_c && frame.func !== Symbol("macro expansion"), frames)
    calls = map(base_call, frames)
    parked = ["task.jl try_yieldto", "task.jl wait", "condition.jl wait"]
    length(calls) > 3 && calls[1:3] == parked && !frames[3].inlined || return nothing
    # A function and the body of its keyword method count once.
    callers = String[calls[index] for index in 4:length(calls) if calls[index] != calls[index - 1]]
    may_end(get(callers, 1, "?"), get(callers, 2, "?")) || return nothing
    waiting = StackTraces.frame_mi(frames[3])
    waiting === nothing && return nothing
    condition = (waiting.specTypes::DataType).parameters[end]
    condition === Threads.Condition && return ReentrantLock
    condition === Base.ThreadSynchronizer && return Threads.SpinLock
    return condition === Condition ? Base.AlwaysLockedST : nothing
end

# "file function" for a frame of Base, whose files have relative names, and "" for any other.
function base_call(frame::StackTraces.StackFrame)::String
    file = String(frame.file)
    startswith(file, "./") && endswith(file, ".jl") || return ""
    return string(basename(file), " ", plain_name(frame.func))
end

# Left out: `lock`, which `finally` blocks rely on; `@sync` and `@threads`, which must outlast their
# tasks; streams, whose cleanup after an exception takes two locks in the wrong order.
function may_end(caller::String, its_caller::String)::Bool
    caller == "asyncevent.jl _trywait" &&
        return its_caller in ("asyncevent.jl wait", "asyncevent.jl timedwait")
    caller == "task.jl _wait" && return its_caller in ("task.jl wait", "task.jl _wait_multiple")
    return caller in ("", "lock.jl wait", "lock.jl acquire", "process.jl wait") ||
        startswith(caller, "channels.jl ")
end
