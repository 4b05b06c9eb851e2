# Threads, their safepoints, and who runs on them.

# Runs `entry`, a `@cfunction` of one pointer, on a new thread that is in no pool.
function start_thread(entry::Ptr{Cvoid})::Nothing
    # The new thread waits for any collection, so this one must not hold that up.
    status = @ccall gc_safe = true uv_thread_create(
        Ref(UInt(0))::Ref{UInt},
        entry::Ptr{Cvoid},
        C_NULL::Ptr{Cvoid},
    )::Cint
    return Base.uv_error("starting a thread", status)
end

# Blocks the thread, and lets collections go on meanwhile.
sleep_thread(microseconds::Int)::Nothing = (
    @ccall gc_safe = true usleep(microseconds::Cuint)::Cint;
    nothing
)

# Like `atexit`, but `hook` runs after those that are registered earlier as well.
after_exit_hooks(hook::Function)::Nothing = (
    @lock Base._atexit_hooks_lock push!(Base.atexit_hooks, hook);
    nothing
)

# Every task that has started and has not ended.
live_tasks()::Vector{Task} = Task[
    task
    for task in (@ccall jl_live_tasks()::Vector{Any})
    if !istaskdone(task::Task)
]

is_in_threaded_region()::Bool = @ccall(jl_in_threaded_region()::Cint) != 0

# Takes `task` out of a condition's queue in constant time, if `before` is just ahead of it there.
# Base would search from the front. The caller holds the condition's lock.
function leave_queue!(condition::GenericCondition, task::Task, before::Task)::Nothing
    queue = condition.waitq
    before.queue === queue && before.next === task || return nothing
    before.next = task.next
    queue.tail === task && (queue.tail = before)
    task.next = task.queue = nothing
    return nothing
end

last_in_queue(condition::GenericCondition)::Union{Nothing, Task} = condition.waitq.tail

# Has a task that is blocked go on in the interactive pool.
function make_interactive!(task::Task)::Nothing
    task.sticky || task.queue === nothing || Threads._spawn_set_thrpool(task, :interactive)
    return nothing
end
