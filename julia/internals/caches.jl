# Julia's caches of inferred and compiled code.

function instance_of(code::CodeInstance)::MethodInstance
    owner = code.def
    return owner isa MethodInstance ? owner : (owner::Core.ABIOverride).def
end

first_code(instance::MethodInstance)::Union{Nothing, CodeInstance} = isdefined(instance, :cache) ?
    (@atomic instance.cache) :
    nothing

next_code(code::CodeInstance)::Union{Nothing, CodeInstance} = isdefined(code, :next) ?
    (@atomic code.next) :
    nothing

# Adds the inferred code that `instance` has for `world` or a later one.
function append_code!(found::Vector{CodeInstance}, instance::MethodInstance, world::UInt)::Nothing
    code = first_code(instance)
    while code !== nothing
        is_usable = code.owner === nothing && (@atomic code.max_world) >= world
        is_usable && !is_stand_in(code) && push!(found, code)
        code = next_code(code)
    end
    return nothing
end

function append_code!(found::Vector{CodeInstance}, method::Method, world::UInt)::Nothing
    table = method.specializations
    table isa MethodInstance && return append_code!(found, table, world)
    for index in 1:length(table::Core.SimpleVector)
        instance = table[index]
        instance isa MethodInstance && append_code!(found, instance, world)
    end
    return nothing
end

function all_methods()::Vector{Method}
    found = Method[]
    Base.visit(method -> push!(found, method), Core.methodtable)
    return found
end

# The code that inference would use for `instance`.
function cached_code(instance::MethodInstance, world::UInt)::Union{Nothing, CodeInstance}
    return @ccall jl_rettype_inferred_native(instance::Any, world::UInt, world::UInt)::Any
end

# False for the record of an inference with constant arguments, which only its caller holds.
is_cached(code::CodeInstance)::Bool = @ccall(
    jl_mi_cache_has_ci(instance_of(code)::Any, code::Any)::Cint
) != 0

is_in_image(@nospecialize(object))::Bool = @ccall(jl_object_in_image(object::Any)::UInt8) != 0

terminates(code::CodeInstance)::Bool = Base.Compiler.decode_effects(
    @atomic code.ipo_purity_bits
).terminates

returns_constant(code::CodeInstance)::Bool = Base.Compiler.use_const_api(code)

is_native(code::CodeInstance)::Bool = (@atomic code.invoke) != C_NULL || (@atomic code.precompile)

# Has an image get machine code for `code`.
keep_native!(code::CodeInstance)::Nothing = (@atomic(code.precompile = true); nothing)

# What `code` was inferred from: code, method instances, and entries of other kinds.
edges_of(code::CodeInstance)::Core.SimpleVector = isdefined(code, :edges) ?
    (@atomic code.edges) :
    Core.svec()

# Adds the code that was inferred from `instance`. Another thread may be growing the list, so this
# reads its memory and not its length.
function append_callers!(found::Vector{CodeInstance}, instance::MethodInstance)::Nothing
    isdefined(instance, :backedges) || return nothing
    entries = (instance.backedges::Vector{Any}).ref.mem
    for index in eachindex(entries)
        isassigned(entries, index) || continue
        caller = entries[index]
        caller isa CodeInstance && push!(found, caller)
    end
    return nothing
end

const RETIRED = :RustLowering_retired

# Takes `code` out of the sight of dispatch and of inference, which look only at code with no owner.
# Callers that are linked to it go on using it, and a redefinition still invalidates them through it.
retire!(code::CodeInstance)::Nothing = overwrite!(code, :owner, RETIRED)

is_retired(code::CodeInstance)::Bool = code.owner === RETIRED

# Makes `code` valid in no world, and leaves its callers alone.
function expire!(code::CodeInstance)::Nothing
    @atomic code.max_world = UInt(0)
    return nothing
end

is_expired(code::CodeInstance)::Bool = (@atomic code.max_world) == 0

# Puts a stand-in for `code` (src/runtime/stand_in.rs) at the front of its cache. It has no inferred
# source, so inference passes over it.
function insert_stand_in!(code::CodeInstance, entry::Ptr{Cvoid})::CodeInstance
    instance, has_constant = instance_of(code), Int32(2)
    stand_in = @ccall jl_new_codeinst(
        instance::Any,
        nothing::Any,
        code.rettype::Any,
        Any::Any,
        code::Any,
        C_NULL::Ptr{Cvoid},
        has_constant::Int32,
        (@atomic code.min_world)::UInt,
        (@atomic code.max_world)::UInt,
        0::UInt32,
        nothing::Any,
        C_NULL::Ptr{Cvoid},
        Core.svec()::Any,
    )::Ref{CodeInstance}
    @atomic stand_in.invoke = entry
    @ccall jl_mi_cache_insert(instance::Any, stand_in::Any)::Cvoid
    return stand_in
end

is_stand_in(code::CodeInstance)::Bool = !isdefined(code, :inferred) &&
    isdefined(code, :rettype_const) &&
    code.rettype_const isa CodeInstance

code_behind(stand_in::CodeInstance)::CodeInstance = stand_in.rettype_const

# The lowered source of a top-level statement, or the expansion of a generated function, is kept in
# an entry of the cache.
function source_entry(instance::MethodInstance, world::UInt)::Union{Nothing, CodeInstance}
    first = first_code(instance)
    first === nothing && return nothing
    entry = @ccall jl_cached_uninferred(first::Any, world::UInt)::Ptr{Cvoid}
    # fatou-ignore discouraged-function: the cache keeps the entry alive
    return entry == C_NULL ? nothing : unsafe_pointer_to_objref(entry)
end

function stored_source(entry::CodeInstance)::StoredSource
    code = (@atomic entry.inferred)::CodeInfo
    return StoredSource(code, code.debuginfo)
end

store_source!(entry::CodeInstance, code::CodeInfo)::Nothing = overwrite!(entry, :inferred, code)
