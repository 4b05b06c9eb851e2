# The last resort: running a function in a task of its own, which the caller can leave behind.
#
# The *work* is that task. It runs in the default pool, so the interactive pool stays free for the
# event loop, the dispatcher and the caller. The scout keeps a collection from waiting for it.

function run_with_grace(f::F, seconds::Real, grace::Real, kills::Bool) where {F}
    grace >= 0 || throw(ArgumentError("`grace` must be zero or more seconds, not $grace"))
    thread = thread_for_work()
    limit = timed_limit(seconds)
    task = start_work(Work(kills ? run_killing_processes : run_under, f, limit), thread)
    return await_work(task, limit, Float64(grace))::Internals.result_type(f)
end

const NEXT_THREAD = Threads.Atomic{Int}(0)

# The thread that the work must keep to, or `nothing` for any of the default pool. Throws if the work
# could take the thread that its caller needs.
@noinline function thread_for_work()::Union{Nothing, Int}
    require_library()
    Threads.threadpoolsize(:interactive) > 0 ||
        throw(ArgumentError(
            "`grace` needs an interactive thread, which the work cannot block. Start Julia with " *
                "--threads=$(Threads.threadpoolsize(:default)),1",
        ))
    threads = default_threads()
    # Julia cannot wake a task of a pool of one while its backtrace is taken, unless it is pinned.
    Threads.threadid() in threads || return length(threads) == 1 ? first(threads) : nothing
    # The first is kept for callers that can move.
    own = current_task().sticky ? Threads.threadid() : 0
    spare = filter(!=(own), threads[2:end])
    isempty(spare) && own > first(threads) && return first(threads)
    isempty(spare) &&
        throw(ArgumentError(
            "`grace` needs a spare thread, and the caller is on the only one of the default pool. " *
                "Call it from the main task or under `Threads.@spawn :interactive`, or start Julia with " *
                "--threads=2,1",
        ))
    return spare[mod1(Threads.atomic_add!(NEXT_THREAD, 1), length(spare))]
end

# Unlike a closure, it can be named for precompilation.
struct Work
    run::Function
    f::Any
    limit::OwnLimit
end

function (work::Work)()
    try
        return work.run(work.f, work.limit)
    finally
        end_scouting(source_of(work.limit))
    end
end

# The clock starts here, since waiting for a thread and compiling may take any time.
@noinline function start_work(work::Work, thread::Union{Nothing, Int})::Task
    task = Internals.pool_task(work, :default)
    thread === nothing || pin!(task, thread)
    begin_scouting(source_of(work.limit))
    start_clock!(work.limit)
    return schedule(task)
end

# The value of `task`, if it ends within `grace` of the cancellation of `limit`.
@noinline function await_work(task::Task, limit::OwnLimit, grace::Float64)
    source = source_of(limit)
    try
        if !ends_before(task, source)
            rest = child_source((), max(grace - seconds_since_request(source), 0.0), nothing)
            deadline = arm_deadline(rest)
            has_ended = ends_before(task, rest)
            disarm_deadline(rest, deadline)
            has_ended || throw_abandoned(task, limit)
        end
    catch
        cancel!(source) # Julia's own interrupt may have ended the wait.
        rethrow()
    end
    return istaskfailed(task) ? throw(task.result) : task.result
end

function ends_before(task::Task, source::CancellationTokenSource)::Bool
    try
        @in_scope scope_under(nothing) wait(task, CancellationToken(source); throw = false)
    catch error
        error isa CancellationRequest || rethrow()
    end
    return istaskdone(task)
end

# Returns if the work ends while it is looked at.
function throw_abandoned(task::Task, limit::OwnLimit)::Nothing
    has_started = istaskstarted(task)
    addresses = has_started ? Internals.addresses_of(task) : Ptr{Cvoid}[]
    reason = limit.has_begun ? reason_for(task, addresses) : has_started ? :compiler : :no_thread
    istaskdone(task) && return nothing
    work = AbandonedWork(task, reason, addresses)
    (; reason, seconds, origin) = cancellation_request(source_of(limit))
    return throw(CancellationRequest(reason, seconds, nothing, origin, nothing, work))
end

"""
    stacktrace(work::AbandonedWork) -> Vector{StackFrame}

Where the work was when it was abandoned, innermost first.
"""
StackTraces.stacktrace(work::AbandonedWork)::Vector{StackTraces.StackFrame} = frames_at(
    work.addresses,
    work.reason,
)

Base.show(io::IO, work::AbandonedWork)::Nothing = print(
    io,
    "AbandonedWork($(work.task), $(repr(work.reason)))",
)

Base.show(io::IO, ::MIME"text/plain", work::AbandonedWork)::Nothing = show_obstacle(
    io,
    work.task,
    work.reason,
    stacktrace(work),
)
