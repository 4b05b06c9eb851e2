# Compiling a copy of a method that no cache holds.

# The JIT keeps the address of each code instance that it has compiled, and does not root it. A copy
# may be made in the middle of any code, so its lock must not let other tasks run.
const COPIES = Base.Lockable(Core.CodeInstance[], Threads.SpinLock())

# Julia does not specialise a method on every argument.
function compiled_instance(@nospecialize(signature), world::UInt)::Core.MethodInstance
    (; method, spec_types, sparams) = Base._which(signature; world)
    compiled = something(Base.Compiler.get_compileable_sig(method, spec_types, sparams), spec_types)
    return instance_with(method, compiled)
end

function instance_with(method::Method, @nospecialize(signature))::MethodInstance
    _, parameters = @ccall jl_type_intersection_with_env(
        signature::Any,
        method.sig::Any,
    )::Core.SimpleVector
    return Base.specialize_method(method, signature, parameters)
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
    first_world::UInt,
    last_world::UInt = first_world,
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
        first_world,
        last_world,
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

# The code of a method of this name whose specialised entry point is `entry`.
function linked_code(name::Symbol, entry::Ptr{Cvoid})::Union{Nothing, CodeInstance}
    candidates = CodeInstance[]
    for method in all_methods()
        method.name === name && append_code!(candidates, method, UInt(1))
    end
    for code in candidates
        (@atomic code.specptr) == entry && code.def isa MethodInstance && return code
    end
    return nothing
end

signature_and_result(code::CodeInstance)::SimpleVector = svec(
    (unwrap_unionall(instance_of(code).specTypes)::DataType).parameters...,
    code.rettype,
)

is_type_of_type(@nospecialize(type))::Bool = Base.isType(type)

# Compiles the optimised source of `code` again, if it has been kept. The result is the entry point
# of a copy that can be called just as `code` is, in the same worlds, or null.
function recompiled(code::CodeInstance)::Ptr{Cvoid}
    stored = isdefined(code, :inferred) ? (@atomic code.inferred) : nothing
    stored isa String || return C_NULL
    source = Base._uncompressed_ir(code, stored)
    source.rettype = code.rettype
    copy = uncached_copy(
        instance_of(code),
        source,
        (@atomic code.min_world),
        @atomic code.max_world
    )
    compile_copy(copy, source)
    return has_own_signature(copy) == has_own_signature(code) ? (@atomic copy.specptr) : C_NULL
end

# Otherwise it takes an array of boxes.
has_own_signature(code::CodeInstance)::Bool = (@atomic code.specsigflags) & 0x01 != 0

takes_any_number(code::CodeInstance)::Bool = Base.isvatuple(instance_of(code).specTypes)

# The machine code of the method of `general` for exactly these types, in Julia's own cache.
function specialised(general::CodeInstance, @nospecialize(signature), world::UInt)::Union{
    Nothing,
    CodeInstance,
}
    instance = instance_with(instance_of(general).def::Method, signature)
    with_machine_code, no_trimming = 0x01, 0x00
    found = @ccall jl_type_infer(
        instance::Any,
        world::UInt,
        with_machine_code::UInt8,
        no_trimming::UInt8,
    )::Ptr{Cvoid}
    found == C_NULL && return nothing
    code = unsafe_pointer_to_objref(found)::CodeInstance
    is_cached(code) || return nothing
    @ccall jl_compile_codeinst(code::Any)::Cint
    return code
end

# The body of `code`, and an entry point that takes boxes and puts no reference into a box of its
# own. Both are null if there is none.
function boxed_entry(code::CodeInstance)::NTuple{2, Ptr{Cvoid}}
    body, entry, result = (@atomic code.specptr), (@atomic code.invoke), code.rettype
    entry == unsafe_load(cglobal(:jl_fptr_args_addr, Ptr{Cvoid})) && return body, body
    is_plain = isconcretetype(result) && (ismutabletype(result) || isbitstype(result))
    return has_own_signature(code) && is_plain ? (body, entry) : (C_NULL, C_NULL)
end

# The lowest address of the running task's stack.
function stack_limit()::UInt
    bounds = zeros(UInt, 4)
    GC.@preserve bounds @ccall jl_active_task_stack(
        current_task()::Any,
        pointer(bounds, 1)::Ptr{UInt},
        pointer(bounds, 2)::Ptr{UInt},
        pointer(bounds, 3)::Ptr{UInt},
        pointer(bounds, 4)::Ptr{UInt},
    )::Cvoid
    return bounds[3]
end
