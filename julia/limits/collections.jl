# Putting off collections while a thread cannot come to a safepoint.
#
# A collection stops every thread, and then waits for the last. If that one is in a foreign call or in
# a loop without checks, no Julia code runs until it ends, and so no caller gets its request. Once a
# collection has begun, nothing calls it off.
#
# So while work with a `grace` runs, the *scout*, a thread of its own, asks each busy thread of the
# default pool to come to a safepoint. One that does not is a *straggler*, and collections are off
# until it does.

# In microseconds.
const SCOUT_PERIOD = 5000
const TIME_TO_ANSWER = 1000
const PAUSE = 1000
# Threads that take turns at being stragglers may put a collection off for this much memory.
const GROWTH_FOR_NEW_STRAGGLERS = 256 * 2^20
# After this share of the free memory, waiting for a collection is the smaller harm.
const SHARE_OF_FREE_MEMORY = 0.25

mutable struct Scout
    # The calls with a `grace` whose work has not ended.
    @atomic works::Int
    # A semaphore, posted when `works` leaves zero.
    @atomic bell::Ptr{Cvoid}
    # By thread. Only the default pool's are filled in.
    const states::Vector{Ptr{Cvoid}}
    const held::Vector{Bool}
    const stragglers::Vector{Bool}
    @atomic has_stragglers::Bool
    # When the first of the stragglers was found.
    resident_bytes::Int
    free_bytes::Int
    @atomic is_exiting::Bool
end

const SCOUT = Scout(0, C_NULL, Ptr{Cvoid}[], Bool[], Bool[], false, 0, 0, false)
const SCOUT_LOCK = ReentrantLock()

default_threads()::UnitRange{Int} = Threads.threadpoolsize(:interactive) .+
    (1:Threads.threadpoolsize(:default))

# Allocates nothing, or it could begin a collection itself.
#
# Julia has one protected page for all the threads that are held, and none that has touched it goes on
# until all are released. So stragglers are held apart from the others, with a pause between.
function scout(::Ptr{Cvoid})::Nothing
    while true
        @ccall gc_safe = true uv_sem_wait((@atomic SCOUT.bell)::Ptr{Cvoid})::Cvoid
        while (@atomic SCOUT.works) > 0 || (@atomic SCOUT.has_stragglers)
            Internals.sleep_thread((@atomic SCOUT.has_stragglers) ? PAUSE : SCOUT_PERIOD)
            growth() < GROWTH_FOR_NEW_STRAGGLERS && find_stragglers()
            (@atomic SCOUT.has_stragglers) || continue
            growth() > SHARE_OF_FREE_MEMORY * SCOUT.free_bytes && GC.enable(true)
            Internals.sleep_thread(PAUSE)
            await_stragglers()
        end
    end
end

growth()::Int = (@atomic SCOUT.has_stragglers) ?
    Internals.resident_bytes() - SCOUT.resident_bytes :
    0

function is_busy(thread::Int)::Bool
    state = SCOUT.states[thread]
    return state != C_NULL && Internals.needs_safepoint(state)
end

is_awaited(thread::Int)::Bool = SCOUT.held[thread] && is_busy(thread)

function find_stragglers()::Nothing
    threads = eachindex(SCOUT.states)
    for thread in threads
        SCOUT.held[thread] = !SCOUT.stragglers[thread] && is_busy(thread)
        SCOUT.held[thread] && Internals.hold_thread(thread)
    end
    started = time_ns()
    while any(is_awaited, threads) && (waited = (time_ns() - started) ÷ 1000) < TIME_TO_ANSWER
        # A thread that answers waits for the scout, and most answer at once.
        waited > 30 && Internals.sleep_thread(50)
    end
    for thread in threads
        SCOUT.stragglers[thread] |= is_awaited(thread)
    end
    release_threads()
    any(SCOUT.stragglers) && !(@atomic SCOUT.has_stragglers) || return nothing
    GC.enable(false)
    SCOUT.resident_bytes, SCOUT.free_bytes = Internals.resident_bytes(), Sys.free_memory() % Int
    @atomic SCOUT.has_stragglers = true
    return nothing
end

function await_stragglers()::Nothing
    threads = eachindex(SCOUT.states)
    for thread in threads
        SCOUT.held[thread] = SCOUT.stragglers[thread]
        SCOUT.held[thread] && Internals.hold_thread(thread) > 1 && let_exit(thread)
    end
    for _ in 1:(2SCOUT_PERIOD ÷ PAUSE)
        any(thread -> SCOUT.stragglers[thread] && !is_busy(thread), threads) && break
        Internals.sleep_thread(PAUSE)
    end
    for thread in threads
        SCOUT.stragglers[thread] &= is_busy(thread)
    end
    # Before the last one goes on to its next foreign call, so that it can collect first.
    any(SCOUT.stragglers) || (GC.enable(true); @atomic SCOUT.has_stragglers = false)
    return release_threads()
end

function release_threads()::Nothing
    for thread in eachindex(SCOUT.held)
        SCOUT.held[thread] && Internals.release_thread(thread)
        SCOUT.held[thread] = false
    end
    return nothing
end

# The last thing that an exiting Julia does is to hold each thread, and it would wait for this one.
function let_exit(thread::Int)::Nothing
    (@atomic SCOUT.is_exiting) && is_busy(thread) || return nothing
    Internals.release_thread(thread)
    # Julia must not find it held again when it wakes.
    SCOUT.states[thread] = C_NULL
    return nothing
end

function begin_scouting()::Nothing
    (@atomic SCOUT.bell) == C_NULL && @lock SCOUT_LOCK start_scout()
    (@atomic SCOUT.works += 1) == 1 && @ccall uv_sem_post((@atomic SCOUT.bell)::Ptr{Cvoid})::Cvoid
    return nothing
end

end_scouting()::Nothing = (@atomic SCOUT.works -= 1; nothing)

function start_scout()::Nothing
    (@atomic SCOUT.bell) == C_NULL || return nothing
    fill!(resize!(SCOUT.states, last(default_threads())), C_NULL)
    fill!(resize!(SCOUT.held, last(default_threads())), false)
    fill!(resize!(SCOUT.stragglers, last(default_threads())), false)
    for thread in default_threads()
        schedule(pin!(Internals.helper_task(note_thread_state, :default), thread))
    end
    atexit(note_exit)
    bell = Libc.malloc(64)
    @ccall uv_sem_init(bell::Ptr{Cvoid}, 0::Cuint)::Cint
    @atomic SCOUT.bell = bell
    return Internals.start_thread(@cfunction(scout, Cvoid, (Ptr{Cvoid},)))
end

function note_exit()::Nothing
    @atomic SCOUT.is_exiting = true
    # Julia's own exit hooks wait for tasks, and abandoned work may have every thread of the default pool.
    (@atomic SCOUT.works) > 0 && foreach(Internals.make_interactive!, Internals.live_tasks())
    return nothing
end

note_thread_state()::Nothing = (
    SCOUT.states[Threads.threadid()] = Internals.thread_state();
    nothing
)

function pin!(task::Task, thread::Int)::Task
    task.sticky = true
    Internals.set_thread!(task, thread)
    return task
end
