# Which methods get checks.

# - `TOOL`: the compiler, the loader, this package and the like. No checks.
# - `RUNTIME`: tasks, locks and streams. No checks.
# - `BRIEF`: its own loops get no checks, and what it calls may have them.
# - `WHOLE`: no check may throw anywhere inside it.
# - `ORDINARY`: everything else.
@enum Role::UInt8 TOOL RUNTIME BRIEF WHOLE ORDINARY

@enum Origin::UInt8 FROM_TOOL FROM_BASE FROM_DISTRIBUTED FROM_SPARSE FROM_PROGRAM

# Both under the state's lock.
const ORIGINS = IdDict{Module, Origin}()
const ROLES = IdDict{Method, Role}()

# The copies of Base's methods in julia/repairs get checks, unlike the rest of the package.
const REPAIR_MODULES = IdSet{Module}()

origin_of(home::Module)::Origin = get!(() -> find_origin(home), ORIGINS, home)

function find_origin(home::Module)::Origin
    home in REPAIR_MODULES && return FROM_BASE
    home in Internals.TOOL_MODULES && return FROM_TOOL
    (home === Base || home === Core) && return FROM_BASE
    parent = parentmodule(home)
    (parent === home || Internals.moduleroot(home) === home) || return origin_of(parent)
    package = Internals.package_of(home)
    package in Internals.TOOL_PACKAGES && return FROM_TOOL
    package == Internals.DISTRIBUTED && return FROM_DISTRIBUTED
    return package == Internals.SPARSE_ARRAYS ? FROM_SPARSE : FROM_PROGRAM
end

function role_of(method::Method)::Role
    return get!(ROLES, method) do
        role = find_role(method)
        # A tool's code is never replaced, which a divert needs.
        role == TOOL && haskey(DIVERTS, method) ? RUNTIME : role
    end
end

function find_role(method::Method)::Role
    origin = origin_of(method.module)
    origin == FROM_TOOL && return TOOL
    origin == FROM_PROGRAM && return ORDINARY
    (origin == FROM_DISTRIBUTED || method.module === Threads) && return RUNTIME
    # Each is one foreign call, which julia/foreign stops or leaves whole.
    method.module === Internals.MPZ && return BRIEF
    f, types = callee_and_types(method)
    origin == FROM_SPARSE && return is_short_sparse_update(method, f, types) ? WHOLE : ORDINARY
    f !== nothing &&
        is_subtype_of_any(signature_of(f, types), Internals.TOOL_SIGNATURES) &&
        return TOOL
    is_among(f, Internals.RUNTIME_FUNCTIONS) && return RUNTIME
    any(type -> is_subtype_of_any(type, Internals.RUNTIME_TYPES), types) && return RUNTIME
    is_subtype_of_any(method.sig, Internals.WHOLE_SIGNATURES) && return WHOLE
    is_subtype_of_any(method.sig, Internals.GATHERING_SIGNATURES) && return BRIEF
    is_among(f, Internals.BRIEF_FUNCTIONS) && return BRIEF
    (isempty(types) || any(is_code, types)) && return ORDINARY
    # An argument of any type may be an iterator, which must stay stoppable.
    may_iterate = any(type -> type === Any, types)
    # So must a wait for a stream that the buffer is filled from.
    may_wait = any(type -> type === IO, types)
    types[1] <: Internals.BUFFER_TYPE && return may_iterate || may_wait ? ORDINARY : WHOLE
    may_iterate && is_among(f, Internals.ITERATING_UPDATES) && return ORDINARY
    is_update = endswith(String(method.name), '!')
    return is_update && is_subtype_of_any(types[1], Internals.FRAGILE_TYPES) ? WHOLE : ORDINARY
end

is_code(@nospecialize(type))::Bool = type !== Colon &&
    type <: Union{Function, Broadcast.Broadcasted}

signature_of(@nospecialize(f), types::Vector{Any})::Type = Internals.apply_type(
    Tuple,
    typeof(f),
    types...,
)

# A sparse array's indices and values must change together. The long updates are diverted, and the
# private functions are parts of other updates.
function is_short_sparse_update(method::Method, @nospecialize(f), types::Vector{Any})::Bool
    f isa Function && endswith(String(nameof(f)), '!') && !isempty(types) || return false
    haskey(DIVERTS, method) && return false
    home = parentmodule(f)
    is_part = origin_of(home) == FROM_SPARSE && !Base.ispublic(home, nameof(f))
    is_part && nameof(f) ∉ Internals.PRIVATE_SPARSE_UPDATES && return false
    any(type -> type <: Function, types) && return false
    target = Internals.unwrap_unionall(types[1])
    target isa Union && (target = Internals.unwrap_unionall(target.a))
    return target isa DataType &&
        target.name.wrapper <: AbstractArray &&
        origin_of(target.name.module) == FROM_SPARSE
end

# The function that `method` belongs to, and the types of its positional arguments.
function callee_and_types(method::Method)::Tuple{Any, Vector{Any}}
    parameters = (Internals.unwrap_unionall(method.sig)::DataType).parameters
    # The body of a method with keywords takes them first, and then the function.
    own = method.nkw == 0 ? 1 : method.nkw + 2
    types = Any[]
    for index in (own + 1):length(parameters)
        type = parameters[index]
        type isa Internals.TypeofVararg && (type = isdefined(type, :T) ? type.T : Any)
        while type isa TypeVar
            type = type.ub
        end
        push!(types, Internals.rewrap_unionall(type, method.sig))
    end
    callee = parameters[own]
    return callee isa DataType && isdefined(callee, :instance) ? callee.instance : nothing, types
end

function is_among(@nospecialize(f), functions::Vector{Any})::Bool
    for other in functions
        other === f && return true
    end
    return false
end

function is_subtype_of_any(@nospecialize(type), supertypes::Vector{Any})::Bool
    for supertype in supertypes
        type <: supertype && return true
    end
    return false
end

# Whether a type of a program's, or a number of any length, is part of `type`. With `or_abstract`, whether one may be.
function mentions_program(@nospecialize(type), or_abstract::Bool, depth::Int = 0)::Bool
    depth > 8 && return true
    inner(@nospecialize(part)) = mentions_program(part, or_abstract, depth + 1)
    type isa Union && return inner(type.a) || inner(type.b)
    type isa UnionAll && return or_abstract || inner(type.body)
    type isa Internals.TypeofVararg && return isdefined(type, :T) ? inner(type.T) : or_abstract
    type isa DataType || return false
    or_abstract && isabstracttype(type) && return true
    (origin_of(type.name.module) == FROM_PROGRAM || type in Internals.LONG_NUMBERS) && return true
    for index in 1:length(type.parameters)
        inner(type.parameters[index]) && return true
    end
    return false
end

may_call_program(@nospecialize(signature))::Bool = mentions_program(signature, true)

function may_nest(code::CodeInstance)::Bool
    instance = instance_of(code)
    method = instance.def
    method isa Method && !terminates(code) && origin_of(method.module) == FROM_BASE || return false
    return is_subtype_of_any(method.sig, Internals.NESTING_SIGNATURES) &&
        may_call_program(instance.specTypes)
end

# Whether `code` is left as it is, with all that it calls directly.
function is_spared(code::CodeInstance)::Bool
    Internals.returns_constant(code) && return true
    instance = instance_of(code)
    method = instance.def
    method isa Method || return false
    is_old = is_in_image(code)
    is_old && terminates(code) && code ∉ STATE.undiverted && return true
    role = role_of(method)
    role == TOOL || (role == RUNTIME && is_old && code ∉ STATE.undiverted) || return false
    return !mentions_program(instance.specTypes, false)
end
