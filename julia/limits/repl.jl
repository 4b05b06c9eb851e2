# Under autocancel, the REPL runs each input under `interruptible`.

# An AST transform that evaluates the input itself, and hands the REPL the value to evaluate. So none
# of our frames are in the part of a backtrace that the REPL prints. Only the last transform can.
mutable struct InterruptibleInput
    const repl::Module
end

function (transform::InterruptibleInput)(@nospecialize(input))
    backend = Internals.repl_backend()
    AUTOCANCEL[] && backend !== nothing || return input
    transforms = backend.ast_transforms::Vector{Any}
    if transforms[end] !== transform
        # Another was added since. The REPL's loop gets to what is appended now.
        transforms[end] isa InterruptibleInput ||
            push!(transforms, InterruptibleInput(transform.repl))
        return input
    end
    # The REPL does not go through `eval`.
    arguments = Any[
        transform.repl.toplevel_eval_with_hooks,
        Internals.active_module(),
        Transform.with_checks(input),
    ]
    return QuoteNode(interruptible(() -> invokelatest(arguments[1], arguments[2], arguments[3])))
end

const REPL_HOOKED = Threads.Atomic{Bool}(false)

# Has the REPL, running or yet to start, run each input under `interruptible` while autocancel is on.
function hook_repl()::Nothing
    Threads.atomic_xchg!(REPL_HOOKED, true) && return nothing
    backend = Internals.repl_backend()
    backend === nothing ? atreplinit(hook_future_repl) : invokelatest(hook_running_repl, backend)
    return nothing
end

function hook_running_repl(@nospecialize(backend))::Nothing
    push!(backend.ast_transforms::Vector{Any}, InterruptibleInput(parentmodule(typeof(backend))))
    return nothing
end

function hook_future_repl(@nospecialize(_))::Nothing
    repl = Internals.repl_module()
    repl === nothing || push!(repl.repl_ast_transforms::Vector{Any}, InterruptibleInput(repl))
    return nothing
end
