# Putting off collections while a thread cannot come to a safepoint.
#
# A collection stops every thread, and then waits for the last. If that one is in a foreign call or in
# a loop without checks, no Julia code runs until it ends, and so no caller gets its request. Once a
# collection has begun, nothing calls it off.
#
# So while work with a `grace` runs, the *scout*, a thread of its own, asks each busy thread of the
# default pool to come to a safepoint. One that does not is a *straggler*, and collections are off
# until it does.

const SCOUT_PERIOD_MICROSECONDS = 5000
const STRAGGLER_MICROSECONDS = 1000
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
    # The threads that have yet to answer.
    const asked::Vector{Bool}
    @atomic has_stragglers::Bool
    # When the first of the stragglers was found.
    resident_bytes::Int
    free_bytes::Int
    @atomic is_exiting::Bool
end

const SCOUT = Scout(0, C_NULL, Ptr{Cvoid}[], Bool[], false, 0, 0, false)
const SCOUT_LOCK = ReentrantLock()

default_threads()::UnitRange{Int} = Threads.threadpoolsize(:interactive) .+
    (1:Threads.threadpoolsize(:default))

# Allocates nothing, or it could begin a collection itself.
function scout(::Ptr{Cvoid})::Nothing
    while true
        @ccall gc_safe = true uv_sem_wait((@atomic SCOUT.bell)::Ptr{Cvoid})::Cvoid
        while (@atomic SCOUT.works) > 0 || (@atomic SCOUT.has_stragglers)
            (@atomic SCOUT.has_stragglers) || Internals.sleep_thread(SCOUT_PERIOD_MICROSECONDS)
            look_for_stragglers()
        end
    end
end

function look_for_stragglers()::Nothing
    growth = (@atomic SCOUT.has_stragglers) ? Internals.resident_bytes() - SCOUT.resident_bytes : 0
    growth > SHARE_OF_FREE_MEMORY * SCOUT.free_bytes && GC.enable(true)
    for (thread, state) in enumerate(SCOUT.states)
        was_straggler = SCOUT.asked[thread]
        is_candidate = was_straggler || growth < GROWTH_FOR_NEW_STRAGGLERS
        SCOUT.asked[thread] = is_candidate && state != C_NULL && Internals.needs_safepoint(state)
        SCOUT.asked[thread] &&
            Internals.hold_thread(thread) > 1 &&
            was_straggler &&
            let_exit(thread)
    end
    started = time_ns()
    while release_answered()
        microseconds = (time_ns() - started) ÷ 1000
        microseconds > SCOUT_PERIOD_MICROSECONDS && break
        microseconds > STRAGGLER_MICROSECONDS && note_straggler()
        # A thread that answers waits for the scout, and most answer at once.
        microseconds > 30 &&
            Internals.sleep_thread(microseconds > STRAGGLER_MICROSECONDS ? 500 : 50)
    end
    for (thread, is_asked) in enumerate(SCOUT.asked)
        is_asked && (note_straggler(); Internals.release_thread(thread))
    end
    return nothing
end

# The last thing that an exiting Julia does is to hold each thread, and it would wait for this one.
function let_exit(thread::Int)::Nothing
    (@atomic SCOUT.is_exiting) || return nothing
    SCOUT.states[thread], SCOUT.asked[thread] = C_NULL, false
    Internals.release_thread(thread)
    return Internals.release_thread(thread)
end

# Returns whether any thread has yet to answer.
function release_answered()::Bool
    for (thread, state) in enumerate(SCOUT.states)
        SCOUT.asked[thread] && !Internals.needs_safepoint(state) || continue
        SCOUT.asked[thread] = false
        # Before the last one goes on to its next foreign call, so that it can collect first.
        any(SCOUT.asked) || forget_stragglers()
        Internals.release_thread(thread)
    end
    any(SCOUT.asked) && return true
    forget_stragglers()
    return false
end

function note_straggler()::Nothing
    (@atomic SCOUT.has_stragglers) && return nothing
    GC.enable(false)
    SCOUT.resident_bytes, SCOUT.free_bytes = Internals.resident_bytes(), Sys.free_memory() % Int
    @atomic SCOUT.has_stragglers = true
    return nothing
end

forget_stragglers()::Nothing = (GC.enable(true); @atomic SCOUT.has_stragglers = false; nothing)

function begin_scouting()::Nothing
    (@atomic SCOUT.bell) == C_NULL && @lock SCOUT_LOCK start_scout()
    (@atomic SCOUT.works += 1) == 1 && @ccall uv_sem_post((@atomic SCOUT.bell)::Ptr{Cvoid})::Cvoid
    return nothing
end

end_scouting()::Nothing = (@atomic SCOUT.works -= 1; nothing)

function start_scout()::Nothing
    (@atomic SCOUT.bell) == C_NULL || return nothing
    fill!(resize!(SCOUT.states, last(default_threads())), C_NULL)
    fill!(resize!(SCOUT.asked, last(default_threads())), false)
    for thread in default_threads()
        schedule(pin!(Internals.helper_task(note_thread_state, :default), thread))
    end
    atexit(note_exit)
    bell = Libc.malloc(64)
    @ccall uv_sem_init(bell::Ptr{Cvoid}, 0::Cuint)::Cint
    @atomic SCOUT.bell = bell
    return Internals.start_thread(@cfunction(scout, Cvoid, (Ptr{Cvoid},)))
end

note_exit()::Nothing = (@atomic SCOUT.is_exiting = true; nothing)

note_thread_state()::Nothing = (
    SCOUT.states[Threads.threadid()] = Internals.thread_state();
    nothing
)

function pin!(task::Task, thread::Int)::Task
    task.sticky = true
    Internals.set_thread!(task, thread)
    return task
end
