# Calling Julia's inference, and taking the place of its entry point.

using Base.Compiler: Compiler, InferenceParams, InferenceResult, InferenceState, NativeInterpreter

# The compiler's code is compiled for one old world, where no package has invalidated it.
in_compiler(f::F, arguments::Vararg{Any, N}) where {F, N} = invoke_in_world(
    unsafe_load(cglobal(:jl_typeinf_world, UInt)),
    f,
    arguments...,
)

# What Julia passes to its entry point.
struct InferenceCall
    instance::MethodInstance
    world::UInt
    mode::UInt8
    trim::UInt8
end

const ONLY_INFER = Compiler.SOURCE_MODE_NOT_REQUIRED
const NO_TRIM = Compiler.TRIM_NO

function InferenceCall(instance::MethodInstance, world::UInt)::InferenceCall
    return InferenceCall(instance, world, Compiler.SOURCE_MODE_ABI, Compiler.TRIM_NO)
end

function new_interpreter(call::InferenceCall)::NativeInterpreter
    inf_params = InferenceParams(; force_enable_inference = call.trim != Compiler.TRIM_NO)
    return NativeInterpreter(call.world; inf_params)
end

# The code that `interpreter` has optimised, with its source.
optimised_by(interpreter::NativeInterpreter)::IdDict{CodeInstance, CodeInfo} = interpreter.codegen

# False for older source that was only taken from the cache, which keeps no types of variables.
is_newly_inferred(source::CodeInfo)::Bool = source.slottypes !== nothing

function infer(interpreter::NativeInterpreter, call::InferenceCall)::Union{Nothing, CodeInstance}
    return in_compiler(Compiler.typeinf_ext, interpreter, call.instance, call.mode)
end

# Hands `code` and its callees to the JIT, if the call asks for machine code.
function emit(
    interpreter::NativeInterpreter,
    call::InferenceCall,
    code::Union{Nothing, CodeInstance},
)
    return in_compiler(Compiler.add_codeinsts_to_jit!, interpreter, code, call.mode)
end

# Julia records no edges for a top-level statement, so this infers a copy to get them.
function edges_of(
    interpreter::NativeInterpreter,
    thunk::MethodInstance,
    source::CodeInfo,
)::Core.SimpleVector
    result, code = InferenceResult(thunk), copy(source)
    frame = in_compiler(
        InferenceState,
        result,
        code,
        Compiler.CACHE_MODE_NULL,
        interpreter,
    )::InferenceState
    in_compiler(Compiler.typeinf, interpreter, frame)
    in_compiler(Compiler.compute_edges!, frame)
    return Core.svec(frame.edges...)
end

is_generated(method::Method)::Bool = isdefined(method, :generator)

# Runs the generator, and returns the entry in which Julia now keeps the expansion.
function expand_generated(instance::MethodInstance, world::UInt)::Union{Nothing, CodeInstance}
    in_compiler(Compiler.may_invoke_generator, instance)::Bool || return nothing
    entry = Ref{CodeInstance}()
    try
        GC.@preserve entry @ccall jl_code_for_staged(
            instance::Any,
            world::UInt,
            pointer_from_objref(entry)::Ptr{Cvoid},
        )::Any
    catch
        return nothing # The call will report the generator's error.
    end
    return source_entry(instance, world)
end

# Whether optimised code calls a function that is chosen at run time.
function has_dynamic_call(code::CodeInfo)::Bool
    for statement in code.code
        Meta.isexpr(statement, :(=)) && (statement = (statement::Expr).args[2])
        Meta.isexpr(statement, :call) || continue
        callee = (statement::Expr).args[1]
        callee isa QuoteNode && (callee = callee.value)
        # The caller runs in a world in which a program's globals do not exist.
        if callee isa GlobalRef && invokelatest(isconst, callee.mod, callee.name)::Bool
            callee = invokelatest(getglobal, callee.mod, callee.name)
        end
        callee isa Core.Builtin && !calls_its_argument(callee) || return true
    end
    return false
end

calls_its_argument(@nospecialize(f))::Bool = f === Core._apply_iterate ||
    f === Core.invoke ||
    f === Core.invokelatest ||
    f === Core.invoke_in_world

# Julia's entry point, and what has taken its place. The references keep both alive.
const JULIAS_ENTRY = Ref{Any}(nothing)
const OUR_ENTRY = Ref{Any}(nothing)

infer_as_julia(call::InferenceCall) = in_compiler(
    JULIAS_ENTRY[],
    call.instance,
    call.world,
    call.mode,
    call.trim,
)

# Has Julia call `entry(arguments::Tuple)` in `world`, whenever it needs inference. It makes that call
# in the compiler's world, where none of our methods exist, but an opaque closure needs no method.
function replace_inference_entry(entry::Function, world::UInt)::Nothing
    # Code that makes an opaque closure cannot be precompiled, so the interpreter does that.
    body = Expr(:call, invoke_in_world, world, entry, :arguments)
    closure = Expr(:(->), Expr(:tuple, Expr(:(...), :arguments)), body)
    code = Expr(:opaque_closure, nothing, nothing, nothing, false, closure)
    # Unlike `eval`, this also works while a package is precompiled. It defines nothing.
    OUR_ENTRY[] = @ccall jl_toplevel_eval(Internals::Any, code::Any)::Any
    # fatou-ignore discouraged-function: Julia keeps its entry point alive
    JULIAS_ENTRY[] = unsafe_pointer_to_objref(unsafe_load(cglobal(:jl_typeinf_func, Ptr{Cvoid})))
    return set_inference_entry(OUR_ENTRY[])
end

restore_inference_entry()::Nothing = set_inference_entry(JULIAS_ENTRY[])

function set_inference_entry(@nospecialize(entry))::Nothing
    unsafe_store!(cglobal(:jl_typeinf_func, Ptr{Cvoid}), address_of(entry), :release)
    return nothing
end
