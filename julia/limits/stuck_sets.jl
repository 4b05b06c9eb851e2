# Test sets that do not stop. Loaded with test_sets.jl.
#
# A set's body runs in the task of the whole suite, so it cannot be abandoned as `grace` abandons work.
# The *guard*, a thread of its own, reports a set that is overdue, and frees it or ends the process. It
# needs neither a pool's thread nor the event loop. It calls off a collection that waits for the set
# (src/runtime/guard.rs). Should the compiler hold up the guard too, the kernel's timers end the process.

const DEFAULT_GRACE = 30.0
# How long the guard may take to notice a set, and to report it.
const SECONDS_TO_NOTICE = 10.0
const SECONDS_TO_REPORT = 300.0

mutable struct GuardedSet
    const description::String
    const task::Task
    const source::RustLowering.CancellationTokenSource
    const grace::Float64
    # By `clock`.
    due::Float64
    const timers::Vector{Ptr{Cvoid}}
end

const GUARDED = GuardedSet[]
const GUARDED_LOCK = Threads.SpinLock()

clock()::Float64 = time_ns() / 1.0e9

const SIGKILL, SIGUSR1 = Cint(9), Cint(10)

# A timer of the kernel's that sends `signal` to this process.
function new_timer(signal::Cint)::Ptr{Cvoid}
    # A `struct sigevent`. `SIGEV_SIGNAL` is zero, and `CLOCK_MONOTONIC` is one.
    event, timer = zeros(Cint, 16), Ref(C_NULL)
    event[3] = signal
    status = @ccall timer_create(1::Cint, event::Ptr{Cint}, timer::Ref{Ptr{Cvoid}})::Cint
    systemerror("making a timer for a test set", status != 0)
    return timer[]
end

# At SIGUSR1 Julia prints where its threads are, which needs no Julia code. SIGKILL follows.
function make_due!(set::GuardedSet, seconds::Float64, margin::Float64 = SECONDS_TO_NOTICE)::Nothing
    set.due = clock() + seconds
    for (index, timer) in enumerate(set.timers)
        whole = ceil(Clong, seconds + margin + (index - 1) * SECONDS_TO_NOTICE)
        setting = Ref{NTuple{4, Clong}}((0, 0, whole, 0))
        @ccall timer_settime(
            timer::Ptr{Cvoid},
            0::Cint,
            setting::Ptr{Cvoid},
            C_NULL::Ptr{Cvoid},
        )::Cint
    end
    return tell_guard()
end

# The caller holds the lock.
function tell_guard()::Nothing
    seconds = minimum(set -> set.due, GUARDED; init = Inf) - clock()
    return @ccall LIBRARY.rl_jl_guard_set_due(seconds::Float64)::Cvoid
end

# Collections are off when the wait returns, since one would wait for a thread that is stuck.
function run_guard(::Ptr{Cvoid})::Nothing
    GC.enable_finalizers(false)
    HAS_GUARD[] = true
    while true
        @ccall gc_safe = true LIBRARY.rl_jl_guard_wait()::Cvoid
        set = @lock GUARDED_LOCK overdue_set()
        try
            set === nothing ||
                Internals.@in_scope Tokens.scope_under(nothing) invokelatest(attend_to, set)
        catch error
            write(Internals.RAW_STDERR, "RustLowering cannot report a test set: $(typeof(error))\n")
            end_process()
        end
        GC.enable(true)
    end
end

const START_GUARD = OncePerProcess{Nothing}() do
    Limits.enrol_threads()
    Internals.start_thread(@cfunction(run_guard, Cvoid, (Ptr{Cvoid},)))
    # A new thread waits for any collection, so it must be there before a set can get stuck.
    while !HAS_GUARD[]
        Internals.sleep_thread(100)
    end
end
const HAS_GUARD = Threads.Atomic{Bool}(false)

# The innermost. The sets around it wait for it.
function overdue_set()::Union{Nothing, GuardedSet}
    index = findlast(set -> set.due <= clock(), GUARDED)
    index === nothing && return nothing
    for set in GUARDED
        make_due!(set, max(set.due - clock(), 0.0), SECONDS_TO_REPORT)
    end
    return GUARDED[index]
end

is_guarded(set::GuardedSet)::Bool = @lock GUARDED_LOCK any(other -> other === set, GUARDED)

function attend_to(set::GuardedSet)::Nothing
    flush_file(stdout)
    tasks = Internals.live_tasks()
    write(Internals.RAW_STDERR, sprint(show_stuck, set, tasks))
    is_freed = stop_waiting_for_tasks(set, tasks)
    # It may have ended meanwhile. The signal that takes a backtrace also ends some system calls.
    is_freed || Internals.sleep_thread(1_000_000)
    if !(is_freed || isinteractive()) && is_guarded(set)
        write(Internals.RAW_STDERR, "\nThe run cannot go on. These are the results so far.\n")
        write(Internals.RAW_STDOUT, summary_so_far(set))
        end_process()
    end
    write(Internals.RAW_STDERR, "\nThe run goes on.\n")
    @lock GUARDED_LOCK for other in GUARDED
        # Test needs seconds to compile what records its first error.
        rest = is_freed || !isinteractive() ? max(other.grace, DEFAULT_GRACE) : Tokens.LONGEST_LIMIT
        make_due!(other, max(other.due - clock(), rest))
    end
    return nothing
end

# Other streams are not buffered, and would need the event loop.
function flush_file(stream::IO)::Nothing
    stream isa IOStream && trylock(stream.lock) || return nothing
    flush(stream)
    return unlock(stream.lock)
end

# `exit` would run hooks and finalizers, which may wait for what is stuck.
end_process()::Nothing = @ccall _exit(1::Cint)::Cvoid

function show_stuck(io::IO, set::GuardedSet, tasks::Vector{Task})::Nothing
    addresses = Internals.addresses_of(set.task)
    reason = Limits.reason_for(set.task, addresses)
    print(io, "\nThe test set ", repr(set.description), " has not stopped ", set.grace)
    print(
        io,
        " s after its limit of ",
        set.source.seconds,
        " s, because ",
        Limits.REASONS[reason],
        ":",
    )
    Limits.show_frames(io, Limits.frames_at(addresses, reason))
    places = Dict{Vector{Ptr{Cvoid}}, Vector{Task}}()
    for task in tasks
        (task === set.task || Threads.threadpool(task) === :foreign) && continue
        push!(get!(Vector{Task}, places, Internals.addresses_of(task)), task)
    end
    for (place, alike) in places
        print(io, "\n\n", alike[1], length(alike) > 1 ? " and $(length(alike) - 1) more:" : ":")
        Limits.show_frames(io, Limits.frames_at(place, :blocked))
    end
    return println(io)
end

# Throws the request in a set that waits for a task of its own, as at the end of `@sync`, where any code
# must expect an exception. That is safe if the tasks that are left behind are all blocked, and so hold
# no thread. `@threads` would not clean up after it.
function stop_waiting_for_tasks(set::GuardedSet, tasks::Vector{Task})::Bool
    Internals.is_in_threaded_region() && return false
    for task in tasks
        is_under(task, set) && task.queue === nothing && return false
    end
    for task in tasks
        task !== set.task && is_under(task, set) || continue
        done = task.donenotify::Internals.ThreadSynchronizer
        @lock done if set.task.queue === done.waitq
            schedule(set.task, RustLowering.cancellation_request(set.source); error = true)
            return true
        end
    end
    return false
end

# Shielded tasks too.
function is_under(task::Task, set::GuardedSet)::Bool
    scope = Internals.scope_of(task)
    return scope !== nothing && set.source in get(scope.values, ENCLOSING_SETS, ())
end

# The sources of the sets with a limit that the running code is in.
const ENCLOSING_SETS = Base.ScopedValues.ScopedValue{Tuple}(())

# The table that Test would print if every open set ended now.
function summary_so_far(stuck::GuardedSet)::String
    sets = DefaultTestSet[]
    for set in Internals.open_test_sets(stuck.task)
        results = set isa LimitedTestSet ? set.results : set
        results isa DefaultTestSet && push!(sets, results)
    end
    isempty(sets) && return ""
    push!(sets[end].results, overrun_error(stuck.source))
    for index in eachindex(sets)
        sets[index].time_end = time()
        index > 1 && push!(sets[index - 1].results, sets[index])
    end
    # Test prints only to `stdout`, which may need the event loop.
    text = IOBuffer()
    Internals.replace_stdout!(text)
    Test.print_test_results(sets[1])
    return String(take!(text))
end

function guard_set(
    description::String,
    source::RustLowering.CancellationTokenSource,
    grace::Float64,
)::Nothing
    LOADED[] && !Base.generating_output() || return nothing
    source.seconds + grace < Tokens.LONGEST_LIMIT || return nothing
    timers = isinteractive() ? Ptr{Cvoid}[] : [new_timer(SIGUSR1), new_timer(SIGKILL)]
    set = GuardedSet(description, current_task(), source, grace, Inf, timers)
    START_GUARD()
    @lock GUARDED_LOCK begin
        push!(GUARDED, set)
        make_due!(set, source.seconds + grace)
    end
    return nothing
end

function unguard_set(source::RustLowering.CancellationTokenSource)::Nothing
    @lock GUARDED_LOCK begin
        index = findlast(set -> set.source === source, GUARDED)
        index === nothing && return nothing
        for timer in popat!(GUARDED, index).timers
            @ccall timer_delete(timer::Ptr{Cvoid})::Cint
        end
        tell_guard()
    end
    return nothing
end
