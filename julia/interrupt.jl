# Ctrl-C as a cancellation request (src/runtime/interrupt.rs), and the REPL's use of it.

# The handle of the source of the nearest `interruptible`.
const INTERRUPT_SOURCE = Base.ScopedValues.ScopedValue(UInt64(0))

"""
    interruptible(f)

Return `f()`, unless Ctrl-C comes first: one SIGINT cancels `f` and the tasks that it spawned, and a
[`CancellationRequest`](@ref) with the reason `:interrupt` is thrown. In every other way this is like
[`with_timeout`](@ref). When calls nest, the signal goes to the innermost.

While a cancelled `f` has yet to stop, further signals go to Julia as usual.
"""
function interruptible(f::F) where {F}
    source = child_source((CANCEL_TOKEN[],), Inf, true)
    handle = source_handle(source)
    handle == 0 && return run_under(f, source)
    scope = take_interrupts(handle)
    try
        return @in_scope scope run_under(f, source)
    finally
        @ccall LIBRARY.rl_jl_interrupt_leave(handle::UInt64)::Cvoid
    end
end

@noinline function take_interrupts(handle::UInt64)::Base.ScopedValues.Scope
    outer = Core.current_scope()::Union{Nothing, Base.ScopedValues.Scope}
    scope = Base.ScopedValues.Scope(outer, INTERRUPT_SOURCE, handle)
    errno = @ccall LIBRARY.rl_jl_interrupt_enter(handle::UInt64, INTERRUPT_SOURCE[]::UInt64)::Cint
    errno == 0 || systemerror("taking over SIGINT", errno)
    return scope
end

# An AST transform that evaluates the input itself, and hands the REPL the value to evaluate. So none
# of our frames are in the part of a backtrace that the REPL prints. Only the last transform can.
mutable struct InterruptibleInput
    const repl::Module
end

function (transform::InterruptibleInput)(@nospecialize(input))
    backend = Base.active_repl_backend
    autocancel_enabled() && backend !== nothing || return input
    transforms = backend.ast_transforms::Vector{Any}
    if transforms[end] !== transform
        # Another was added since. The REPL's loop gets to what is appended now.
        transforms[end] isa InterruptibleInput ||
            push!(transforms, InterruptibleInput(transform.repl))
        return input
    end
    arguments = Any[
        transform.repl.toplevel_eval_with_hooks,
        Base.active_module(),
        with_loops_compiled(input),
    ]
    return QuoteNode(interruptible(() -> invokelatest(arguments[1], arguments[2], arguments[3])))
end

# Julia interprets a top-level statement that assigns a global or defines something, even if it has a
# loop, and the interpreter has no cancellation points. This has it compiled, as `@time` does.
function with_loops_compiled(@nospecialize(code))
    if Meta.isexpr(code, :toplevel)
        statements = Any[with_loops_compiled(statement) for statement in (code::Expr).args]
        return Expr(:toplevel, statements...)
    end
    return runs_loop(code) ? Expr(:block, Expr(:meta, :force_compile), code) : code
end

function runs_loop(@nospecialize(code))::Bool
    code isa Expr || return false
    code.head in (:for, :while) && return true
    is_deferred = code.head in (:function, :macro, :->, :do, :struct, :module, :quote, :inert)
    (is_deferred || is_definition(code)) && return false
    return any(index -> runs_loop(code.args[index]), eachindex(code.args))
end

const REPL_HOOKED = Threads.Atomic{Bool}(false)

# Has the REPL, running or yet to start, run each input under `interruptible` while autocancel is on.
function hook_repl()::Nothing
    Threads.atomic_xchg!(REPL_HOOKED, true) && return nothing
    backend = Base.active_repl_backend
    backend === nothing ? atreplinit(hook_future_repl) : invokelatest(hook_running_repl, backend)
    return nothing
end

function hook_running_repl(@nospecialize(backend))::Nothing
    push!(backend.ast_transforms::Vector{Any}, InterruptibleInput(parentmodule(typeof(backend))))
    return nothing
end

function hook_future_repl(@nospecialize(_))::Nothing
    repl = Base.REPL_MODULE_REF[]
    repl === Base || push!(repl.repl_ast_transforms::Vector{Any}, InterruptibleInput(repl))
    return nothing
end

# What `autocancel!(true)` needs besides the passes.
function prepare_for_autocancel()::Nothing
    keep_thunk_sources()
    return hook_repl()
end

"""
    @timed_testset seconds arguments...

`@testset arguments...` with a time limit; needs `using Test`. A set that overruns is recorded as an
error with the backtrace of where it was, and the sets after it run. This turns
[`autocancel!`](@ref) on, so that loops compiled from now on can be stopped.

```julia
@timed_testset 60 "solver" begin
    @test solve(problem) ≈ answer
end
```
"""
macro timed_testset(seconds, arguments...)
    extension = Base.get_extension(RustLowering, :RustLoweringTestExt)
    extension === nothing && throw(ArgumentError("@timed_testset needs `using Test`"))
    return esc(invokelatest(extension.expand_timed_testset, __source__, seconds, arguments))
end
