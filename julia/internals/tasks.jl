# Tasks, the scheduler and dynamic scopes.

const CURRENT_SCOPE = Core.current_scope

current_scope()::Union{Nothing, Scope} = Core.current_scope()

scope_of(task::Task)::Union{Nothing, Scope} = getfield(task, :scope)

set_scope!(scope::Union{Nothing, Scope})::Nothing = (
    setfield!(current_task(), :scope, scope);
    nothing
)

# `body`, in the dynamic scope `scope`.
macro in_scope(scope, body)
    return Expr(:tryfinally, esc(body), nothing, esc(scope))
end

# A task that may run on any thread of `pool`.
function pool_task(@nospecialize(work), pool::Symbol)::Task
    task = Task(work)
    setfield!(task, :sticky, false)
    Threads._spawn_set_thrpool(task, pool)
    return task
end

# One that is under no token.
function helper_task(@nospecialize(work), pool::Symbol = :interactive)::Task
    task = pool_task(work, pool)
    setfield!(task, :scope, nothing)
    return task
end

set_thread!(task::Task, thread::Integer)::Bool = 1 ==
    @ccall jl_set_task_tid(task::Any, (thread - 1)::Cint)::Cint

# The interrupted code has its thread's state in registers, so the task must come back to it. It
# would then be first in the thread's own queue, ahead of the pool's, so it picks from that itself.
function yield_and_keep_thread()::Nothing
    task = current_task()
    was_sticky, task.sticky = task.sticky, true
    try
        Base.process_events()
        next = Base.Partr.multiq_deletemin()
        # Its result is the value that it was woken with.
        next === nothing ? yield() : yield(next, next.result)
    finally
        task.sticky = was_sticky
    end
    return nothing
end

is_handling_exception()::Bool = @ccall(jl_excstack_state(current_task()::Any)::Csize_t) != 0

# The return addresses of the running task, as far out as the stack address `limit`. This is Julia's
# unwinder, since the C library's cannot pass the frames of a package image.
function own_addresses(limit::UInt)::Vector{Ptr{Cvoid}}
    found = @ccall jl_backtrace_from_here(true::Cint, 0::Cint)::Ref{Core.SimpleVector}
    words, frames = found[1]::Vector{Ptr{Cvoid}}, found[3]::Vector{Ptr{Cvoid}}
    return native_entries!(words, length(words), index -> UInt(frames[index]) <= limit)
end

# The same for any task, which may be running on another thread.
function addresses_of(task::Task)::Vector{Ptr{Cvoid}}
    task === current_task() && return own_addresses(typemax(UInt))
    words = fill(C_NULL, 2000)
    count, _ = @ccall jl_record_backtrace(
        task::Any,
        words::Ptr{Ptr{Cvoid}},
        length(words)::Csize_t,
        false::Cint,
    )::Tuple{Csize_t, Cint}
    return native_entries!(words, Int(count), Returns(true))
end

function native_entries!(words::Vector{Ptr{Cvoid}}, count::Int, is_wanted::F)::Vector{Ptr{
    Cvoid,
}} where {F}
    kept, index = 0, 1
    while index <= count
        if UInt(words[index]) == typemax(UInt)
            # An entry of the interpreter, whose header counts the words after it.
            header = UInt(words[index + 1])
            index += 2 + Int(header & 7) + Int((header >> 3) & 7)
        else
            is_wanted(index) || break
            words[kept += 1] = words[index]
            index += 1
        end
    end
    return resize!(words, kept)
end

# Defining a constant makes a new world.
function new_world()::UInt
    eval_unchecked(Module(), :(const defined = true))
    return get_world_counter()
end
