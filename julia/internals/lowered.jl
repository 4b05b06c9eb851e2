# Lowered code: reading it, making statements, and putting it back.

using Core: EnterNode, GotoIfNot, GotoNode, ReturnNode, SSAValue, SlotNumber

has_source(method::Method)::Bool = isdefined(method, :source) && method.source !== nothing

# What a method keeps of its source.
struct StoredSource
    source::Any
    debuginfo::Core.DebugInfo
end

stored_source(method::Method)::StoredSource = StoredSource(method.source, method.debuginfo)

function stored_source(method::Method, code::CodeInfo)::StoredSource
    return StoredSource(@ccall(jl_compress_ir(method::Any, code::Any)::Any), code.debuginfo)
end

# A copy, which the caller may change.
function source_of(method::Method, stored::StoredSource = stored_source(method))::CodeInfo
    source = stored.source
    code = source isa CodeInfo ? copy(source) :
        @ccall jl_uncompress_ir(method::Any, C_NULL::Ptr{Cvoid}, source::Any)::Ref{CodeInfo}
    code.debuginfo = stored.debuginfo
    return code
end

function store_source!(method::Method, stored::StoredSource)::Nothing
    overwrite!(method, :debuginfo, stored.debuginfo)
    return overwrite!(method, :source, stored.source)
end

# Stores a reference in a field, also one that Julia declares constant.
function overwrite!(@nospecialize(object), field::Symbol, @nospecialize(value))::Nothing
    type = typeof(object)::DataType
    offset = fieldoffset(type, Base.fieldindex(type, field))
    GC.@preserve object value begin
        unsafe_store!(Ptr{Ptr{Cvoid}}(address_of(object) + offset), address_of(value), :release)
        # The write barrier: the collector looks again at an object that it has marked as old.
        header = unsafe_load(Ptr{UInt}(address_of(object)), 0)
        header & 3 == 3 && @ccall jl_gc_queue_root(object::Any)::Cvoid
    end
    return nothing
end

address_of(@nospecialize(object))::Ptr{Cvoid} = @ccall jl_value_ptr(object::Any)::Ptr{Cvoid}

# Makes statement `i` of `code` have the source location and the flags of statement `origins[i]`.
function follow_origins!(code::CodeInfo, origins::Vector{Int}, is_new::Vector{Bool})::Nothing
    old = code.debuginfo
    location(index::Int) = @ccall jl_uncompress1_codeloc(
        old.codelocs::Any,
        index::Csize_t,
    )::NTuple{3, Int32}
    locations = Int32[]
    for origin in origins
        push!(locations, location(origin)...)
    end
    packed = @ccall jl_compress_codelocs(
        location(0)[1]::Int32,
        locations::Any,
        length(origins)::Csize_t,
    )::Ref{String}
    code.debuginfo = Core.DebugInfo(old.def, old.linetable, old.edges, packed)
    flags = code.ssaflags
    code.ssaflags = UInt32[is_new[i] ? 0 : flags[origins[i]] for i in eachindex(origins)]
    code.ssavaluetypes = length(origins)
    return nothing
end

effect_bits(; effects...)::UInt16 = Base.encode_effects_override(Base.EffectsOverride(; effects...))

const NOTHROW = effect_bits(; nothrow = true)
const TERMINATES = effect_bits(; terminates_globally = true, terminates_locally = true)
const HARMLESS = TERMINATES | effect_bits(; noub = true, nortcall = true)

# Inference is to learn one thing of a check: that it may throw.
const ONLY_THROWS = HARMLESS |
    effect_bits(; consistent = true, effect_free = true, notaskstate = true, inaccessiblememonly = true)

# The effects that the author has promised, for the whole of `code` or for a block in it.
function promises(code::CodeInfo)::UInt16
    promised = code.purity
    for flags in code.ssaflags
        promised |= (flags >> Base.Compiler.NUM_IR_FLAGS) % UInt16
    end
    return promised
end

# A call of a C function with no arguments. With `:llvmcall` it is linked by name, and needs no stub.
function foreign_call(name::String, result::DataType, effects::UInt16)::Expr
    convention = QuoteNode((:llvmcall, effects, false))
    return Expr(:foreigncall, "extern " * name, result, Core.svec(), 0, convention)
end

# A call of a function that Julia's code generator expands in place.
function intrinsic_call(name::Symbol, effects::UInt16)::Expr
    convention = QuoteNode((:ccall, effects, false))
    return Expr(:foreigncall, QuoteNode(name), Nothing, Core.svec(), 0, convention)
end

# Gives `f`, an object of `home`, a method with the arguments and the source of `method`.
function copy_method(home::Module, @nospecialize(f), method::Method)::Nothing
    variables, signature = Any[], method.sig
    while signature isa UnionAll
        push!(variables, signature.var)
        signature = signature.body
    end
    types = Core.svec(typeof(f), signature.parameters[2:end]...)
    line, code = LineNumberNode(Int(method.line), method.file), source_of(method)
    # A method that supplies defaults calls its own function.
    own(@nospecialize(part)) = part === SlotNumber(1) ? QuoteNode(signature.parameters[1].instance) : part
    map!(own, code.code, code.code)
    foreach(statement -> statement isa Expr && map!(own, statement.args, statement.args), code.code)
    @ccall jl_method_def(
        Core.svec(types, Core.svec(variables...), line)::Any,
        C_NULL::Ptr{Cvoid},
        code::Any,
        home::Any,
    )::Any
    return nothing
end

eval_unchecked(home::Module, @nospecialize(code)) = @ccall jl_toplevel_eval_in(
    home::Any,
    code::Any,
)::Any

lower(home::Module, @nospecialize(code), line::LineNumberNode) = @ccall jl_expand_with_loc_warn(
    code::Any,
    home::Any,
    something(line.file, :none)::Cstring,
    line.line::Cint,
)::Any
