# Starting the scout (src/runtime/scout.rs), which keeps collections and the exit from waiting for work
# that has a grace.

default_threads()::UnitRange{Int} = Threads.threadpoolsize(:interactive) .+
    (1:Threads.threadpoolsize(:default))

function begin_scouting(source::CancellationTokenSource)::Nothing
    protected(START_SCOUT)
    return @ccall LIBRARY.rl_jl_scout_begin_work(source_handle(source)::UInt64)::Cvoid
end

end_scouting(source::CancellationTokenSource)::Nothing = @ccall LIBRARY.rl_jl_scout_end_work(
    source_handle(source)::UInt64,
)::Cvoid

# The calls with a `grace` whose work has not ended.
open_works()::Int = @ccall LIBRARY.rl_jl_scout_works()::Int

function scout(::Ptr{Cvoid})::Nothing
    before, count = first(default_threads()) - 1, length(default_threads())
    return @ccall gc_safe = true LIBRARY.rl_jl_scout_run(before::Csize_t, count::Csize_t)::Cvoid
end

function start_scout()::Nothing
    enrol_threads()
    atexit(free_exit_hooks)
    # Julia writes an image after the hooks, and needs collections for that.
    Base.generating_output() || Internals.after_exit_hooks(halt_work)
    Internals.start_thread(@cfunction(scout, Cvoid, (Ptr{Cvoid},)))
    # A new thread waits for any collection, so it must be there before the first straggler.
    @ccall gc_safe = true LIBRARY.rl_jl_scout_await_start()::Cvoid
    return nothing
end

const START_SCOUT = OncePerProcess{Nothing}(start_scout)

# Lets a thread outside the pools see and signal theirs.
function enrol_threads()::Nothing
    for thread in 1:last(default_threads())
        schedule(pin!(Internals.helper_task(enrol_thread, Threads.threadpool(thread)), thread))
    end
    return enrol_thread()
end

enrol_thread()::Nothing = @ccall LIBRARY.rl_jl_scout_enrol()::Cvoid

# Julia's own exit hooks wait for tasks, and abandoned work may have every thread of the default pool.
function free_exit_hooks()::Nothing
    open_works() > 0 && foreach(Internals.make_interactive!, Internals.live_tasks())
    return nothing
end

halt_work(status::Cint)::Nothing = @ccall gc_safe = true LIBRARY.rl_jl_scout_halt_for_exit(
    status::Cint,
)::Cvoid

function pin!(task::Task, thread::Int)::Task
    task.sticky = true
    Internals.set_thread!(task, thread)
    return task
end
