# A limit that ends the processes which were started under it.

# Kills them at the deadline, since `f` may be waiting for one where it cannot be stopped.
struct Killer
    children::Tokens.Children
    source::CancellationTokenSource
    # Cancelled with the limit, or when that is over.
    over::CancellationToken
end

function (killer::Killer)()::Nothing
    wait(killer.over)
    iscancelled(killer.source) && Tokens.kill_children!(killer.children, false)
    return nothing
end

function run_killing_processes(f::F, limit::OwnLimit) where {F}
    children, source = Tokens.Children(), source_of(limit)
    over = CancellationTokenSource(source)
    scope = Scope(Internals.current_scope(), Tokens.CHILDREN, children)
    schedule(Internals.helper_task(Killer(children, source, CancellationToken(over))))
    try
        value = @in_scope scope run_under(f, limit)
        Tokens.take_children!(children, !(@atomic children.has_killed))
        # It may be made of half a process's output.
        (@atomic children.has_killed) && throw(late_request(source, value))
        return value
    catch error
        iscancelled(source) || rethrow()
        Tokens.kill_children!(children, true)
        is_caused = (@atomic children.has_killed) &&
            error isa Union{ProcessFailedException, Internals.IOError, EOFError}
        is_caused ? throw(cancellation_request(source)) : rethrow()
    finally
        Tokens.take_children!(children, true)
        cancel!(over)
    end
end
