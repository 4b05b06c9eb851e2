# Compiling a copy of a method that no cache holds.

# The JIT keeps the address of each code instance that it has compiled, and does not root it.
const COPIES = Base.Lockable(Core.CodeInstance[])

# Julia does not specialise a method on every argument.
function compiled_instance(@nospecialize(signature), world::UInt)::Core.MethodInstance
    (; method, spec_types, sparams) = Base._which(signature; world)
    compiled = something(Base.Compiler.get_compileable_sig(method, spec_types, sparams), spec_types)
    _, parameters = @ccall jl_type_intersection_with_env(
        compiled::Any,
        method.sig::Any,
    )::Core.SimpleVector
    return Base.specialize_method(method, compiled, parameters)
end

# What a pass knows of a callee, it learns when that is compiled.
function compile_callees(source::Core.CodeInfo, world::UInt)::Nothing
    for statement in source.code
        Meta.isexpr(statement, (:invoke, :invoke_modify)) || continue
        callee = statement.args[1]
        instance = callee isa Core.CodeInstance ? Base.Compiler.get_ci_mi(callee) : callee
        @ccall jl_compile_method_internal(instance::Any, world::UInt)::Ptr{Cvoid}
    end
    return nothing
end

function uncached_copy(
    instance::Core.MethodInstance,
    source::Core.CodeInfo,
    world::UInt,
)::Core.CodeInstance
    no_flags, no_effects = Int32(0), Base.Compiler.encode_effects(Base.Compiler.Effects())
    code = Core.CodeInstance(
        instance,
        COPIES,
        source.rettype,
        Any,
        nothing,
        nothing,
        no_flags,
        world,
        world,
        no_effects,
        nothing,
        source.debuginfo,
        Core.svec(),
    )
    @lock COPIES push!(COPIES[], code)
    return code
end

function compile_copy(code::CodeInstance, source::CodeInfo)::Nothing
    @ccall jl_add_codeinst_to_jit(code::Any, source::Any)::Cvoid
    @ccall jl_compile_codeinst(code::Any)::Cint
    return nothing
end
