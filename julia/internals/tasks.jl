# Tasks, the scheduler and dynamic scopes.

const CURRENT_SCOPE = Core.current_scope

current_scope()::Union{Nothing, Scope} = Core.current_scope()

scope_of(task::Task)::Union{Nothing, Scope} = getfield(task, :scope)

set_scope!(scope::Union{Nothing, Scope})::Nothing = (setfield!(current_task(), :scope, scope); nothing)

# `body`, in the dynamic scope `scope`.
macro in_scope(scope, body)
    return Expr(:tryfinally, esc(body), nothing, esc(scope))
end

# A task that is under no token, and may run on any thread of `pool`.
function helper_task(@nospecialize(work), pool::Symbol = :interactive)::Task
    task = Task(work)
    setfield!(task, :sticky, false)
    setfield!(task, :scope, nothing)
    Threads._spawn_set_thrpool(task, pool)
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

# The return addresses of a task that may be running on another thread.
function addresses_of(task::Task)::Vector{Ptr{Cvoid}}
    task === current_task() && return Ptr{Cvoid}[entry for entry in backtrace() if entry isa Ptr]
    words = zeros(UInt, 2000)
    count, _ = @ccall jl_record_backtrace(
        task::Any,
        words::Ptr{UInt},
        length(words)::Csize_t,
        false::Cint,
    )::Tuple{Csize_t, Cint}
    addresses, index = Ptr{Cvoid}[], 1
    while index <= count
        if words[index] == typemax(UInt)
            # An entry of the interpreter, whose header counts the words after it.
            index += 2 + Int(words[index + 1] & 7) + Int((words[index + 1] >> 3) & 7)
        else
            push!(addresses, Ptr{Cvoid}(words[index]))
            index += 1
        end
    end
    return addresses
end
