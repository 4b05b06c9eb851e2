# The source of compiled top-level code.
#
# Julia compiles a top-level statement that has a loop as a *thunk*, and inference overwrites a
# thunk's source with the optimised code, in which a removed `try` leaves no trace. So under
# autocancel a wrapper around Julia's entry to inference first puts a copy into the thunk's own
# cache, where it lives as long as the thunk does. The wrapper changes nothing that is compiled.

# The owner of the copy's cache entry.
const SAVED_SOURCE = :RustLowering_saved_source

# Julia's entry to inference, and the wrapper that has taken its place.
const JULIAS_INFERENCE = Ref{Any}(nothing)
const INFERENCE_WRAPPER = Ref{Any}(nothing)

inference_world()::UInt = unsafe_load(cglobal(:jl_typeinf_world, UInt))

# From now on, keep what the audit needs of each thunk. Earlier thunks are obstacles.
function keep_thunk_sources()::Nothing
    (Base.generating_output() || INFERENCE_WRAPPER[] !== nothing) && return nothing
    # Julia calls it in the compiler's old world, and an opaque closure brings its own. Code that
    # makes one cannot be precompiled, so the interpreter does.
    code = :(Base.Experimental.@opaque (arguments...) -> infer_keeping_source(arguments))
    wrapper = Core.eval(RustLowering, code)
    entry = cglobal(:jl_typeinf_func, Ptr{Cvoid})
    @lock AUDIT_LOCK if INFERENCE_WRAPPER[] === nothing
        JULIAS_INFERENCE[] = unsafe_pointer_to_objref(unsafe_load(entry))
        INFERENCE_WRAPPER[] = wrapper
        # The very box that the reference keeps alive.
        box = unsafe_load(Ptr{Ptr{Cvoid}}(pointer_from_objref(INFERENCE_WRAPPER)))
        unsafe_store!(entry, box, :release)
    end
    return nothing
end

@noinline Base.@nospecializeinfer function infer_keeping_source(@nospecialize(arguments))
    save_thunk_source(getfield(arguments, 1), getfield(arguments, 2))
    return Base.invoke_in_world(inference_world(), JULIAS_INFERENCE[], (arguments::Tuple)...)
end

function save_thunk_source(@nospecialize(thunk), @nospecialize(world))::Nothing
    thunk isa Core.MethodInstance && thunk.def isa Module && world isa UInt || return nothing
    source = Compiler.retrieve_code_info(thunk, world)
    source isa Core.CodeInfo && source.ssavaluetypes isa Int || return nothing
    entry = Core.CodeInstance(
        thunk,
        SAVED_SOURCE,
        Any,
        Any,
        nothing,
        copy(source),
        Int32(0),
        world,
        world,
        UInt32(0),
        nothing,
        nothing,
        Core.svec(),
    )
    return @ccall jl_mi_cache_insert(thunk::Any, entry::Any)::Cvoid
end

function saved_source(thunk::Core.MethodInstance)::Union{Nothing, Core.CodeInstance}
    for entry in cached_code(thunk)
        entry.owner === SAVED_SOURCE && return entry
    end
    return nothing
end

# Julia compiles a thunk that defines something without inferring it, and so keeps all its handlers.
function is_uninferred_thunk(instance::Core.MethodInstance)::Bool
    instance.def isa Module || return false
    source = Compiler.retrieve_code_info(instance, Base.get_world_counter())
    return source isa Core.CodeInfo && source.ssavaluetypes isa Int
end

# The compiled thunks that the current task is inside of.
function running_thunks()::Vector{Core.MethodInstance}
    thunks = Core.MethodInstance[]
    LOADED[] || return thunks
    for index in Iterators.countfrom(0)
        root = @ccall LIBRARY.rl_jl_task_runtime_root(
            current_task()::Any,
            Core.MethodInstance::Any,
            index::Csize_t,
        )::Ptr{Cvoid}
        root == C_NULL && break
        instance = unsafe_pointer_to_objref(root)::Core.MethodInstance
        instance.def isa Module && push!(thunks, instance)
    end
    return thunks
end

# A fresh copy of the code that inference started from, or `nothing` if that is lost.
function lowered(instance::Core.MethodInstance, world::UInt = Base.get_world_counter())::Union{
    Nothing,
    Core.CodeInfo,
}
    instance.def isa Method && return Compiler.retrieve_code_info(instance, world)
    saved = saved_source(instance)
    return saved === nothing ? nothing : copy(saved.inferred::Core.CodeInfo)
end

# A world in which inference finds what it found when `code` was compiled.
function inferred_in(code::Core.CodeInstance)::UInt
    instance = code.def::Core.MethodInstance
    saved = instance.def isa Module ? saved_source(instance) : nothing
    return saved === nothing ? min(code.max_world, Base.get_world_counter()) : saved.min_world
end
