# The processes that were started under a limit which is to end them.

mutable struct Children
    const lock::Threads.SpinLock
    const processes::Vector{Internals.Process}
    const outer::Union{Nothing, Children}
    # Whether the limit is over, and whether it has ended a process.
    is_closed::Bool
    @atomic has_killed::Bool
end

const CHILDREN = Base.ScopedValues.ScopedValue{Union{Nothing, Children}}(nothing)

Children()::Children = Children(Threads.SpinLock(), Internals.Process[], CHILDREN[], false, false)

@noinline function note_child(process::Internals.Process)::Nothing
    # What a shield starts is meant to outlast the limit.
    children = current_limit() === nothing ? nothing : CHILDREN[]
    while children !== nothing
        @lock children.lock if !children.is_closed
            push!(filter!(process_running, children.processes), process)
        end
        children = children.outer
    end
    return nothing
end

function take_children!(children::Children, is_last::Bool)::Vector{Internals.Process}
    @lock children.lock begin
        taken = filter(process_running, children.processes)
        is_last && (empty!(children.processes); children.is_closed = true)
        return taken
    end
end

# A `Process` that is collected before it has ended stays a zombie.
struct Reaper
    process::Internals.Process
end

(reaper::Reaper)()::Nothing = wait(reaper.process, false)

function kill_children!(children::Children, is_last::Bool)::Nothing
    for process in take_children!(children, is_last)
        @atomic children.has_killed = true
        schedule(helper_task(Reaper(process)))
        try
            kill(process, Internals.SIGKILL)
        catch error
            # It has changed its user. That must not save the others.
            error isa Internals.IOError || rethrow()
        end
    end
    return nothing
end
