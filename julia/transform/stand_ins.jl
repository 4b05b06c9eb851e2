# Stand-ins (src/runtime/stand_in.rs): putting them before code that has not been surveyed, and
# withdrawing them when that code is called under a token.

function is_opaque(code::CodeInstance)::Bool
    method = instance_of(code).def
    return method isa Method && method.is_for_opaque_closure
end

function add_stand_in!(code::CodeInstance)::Nothing
    instance_of(code).def isa Method && !is_opaque(code) || return nothing
    entry = code in STATE.entering ?
        cglobal((:rl_stand_in_entering_scope, LIBRARY)) :
        cglobal((:rl_stand_in, LIBRARY))
    known = get(STATE.stand_ins, code, nothing)
    if known !== nothing && !Internals.is_expired(known)
        @atomic known.invoke = entry
    else
        STATE.stand_ins[code] = Internals.insert_stand_in!(code, entry)
    end
    return nothing
end

function withdraw_stand_in!(code::CodeInstance)::Nothing
    stand_in = pop!(STATE.stand_ins, code, nothing)
    stand_in === nothing || Internals.expire!(stand_in)
    return nothing
end

function withdraw_stand_ins!()::Nothing
    foreach(Internals.expire!, values(STATE.stand_ins))
    empty!(STATE.stand_ins)
    return nothing
end

is_under_token()::Bool = Internals.current_scope() !== nothing && CANCEL_TOKEN[] !== nothing

function is_shielded()::Bool
    scope = Internals.current_scope()
    return scope !== nothing && get(scope.values, CANCEL_TOKEN, missing) === nothing
end

# Called by a stand-in. Returns whether the call is to be dispatched again.
function withdraw(stand_in::CodeInstance, is_needed::Bool)::Bool
    enters_scope = (@atomic stand_in.invoke) == cglobal((:rl_stand_in_entering_scope, LIBRARY))
    (is_needed && (enters_scope || !is_shielded())) || is_under_token() || return false
    # No check could throw now, and the state's lock may be held further out.
    here = situation()
    (here.is_in_finalizer || here.holds_runtime_lock || holds_state()) && return false
    Internals.invoke_in_world(STATE.world, survey_behind, stand_in, Internals.tls_world_age())
    return true
end

function survey_behind(stand_in::CodeInstance, world::UInt)::Nothing
    survey!(svec(Internals.code_behind(stand_in)), world)
    return Internals.expire!(stand_in)
end

# Gives stand-ins to all the code that may be stale.
function scan!()::Nothing
    @atomic STATE.is_behind = false
    diverted = CodeInstance[]
    for method in keys(STATE.diverted)
        Internals.append_code!(diverted, method, STATE.world)
    end
    filter!(diverted) do code
        instance = instance_of(code)
        method = instance.def::Method
        get(STATE.stamps, code, 0) < STATE.diverted[method] &&
            !haskey(STATE.current, code) &&
            needs_divert(code, instance, DIVERTS[method])
    end
    add_callers!(STATE.undiverted, append!(diverted, unmarked_code()))
    add_callers!(STATE.entering, scope_makers())
    suspects = filter!(Internals.is_cached, collect(STATE.undiverted))
    if level() == CHECKED
        looping = code_that_may_loop(STATE.world)
        keep_handlers_dead!(looping)
        append!(suspects, looping)
    end
    foreach(code -> is_settled(code) || add_stand_in!(code), suspects)
    return nothing
end

# An opaque closure from before the switch cannot be replaced. It may reach a method by dispatch and
# count on a `catch` in it being dead, so no check may throw inside such a method.
function keep_handlers_dead!(looping::Vector{CodeInstance})::Nothing
    pending, seen = CodeInstance[], IdSet{CodeInstance}()
    foreach(code -> Internals.append_callers!(pending, instance_of(code)), looping)
    filter!(
        code -> is_opaque(code) && !haskey(STATE.current, code) && !Internals.is_retired(code),
        pending,
    )
    while !isempty(pending)
        for edge in edges_of(pop!(pending))
            code = code_at(edge, get_world_counter())
            (code === nothing || code in seen || terminates(code) || is_spared(code)) && continue
            push!(seen, code)
            push!(pending, code)
            method = instance_of(code).def::Method
            Internals.has_source(method) &&
                any(part -> part isa EnterNode, Internals.source_of(method).code) &&
                (STAYS_WHOLE[method] = true)
        end
    end
    return nothing
end

function code_that_may_loop(world::UInt)::Vector{CodeInstance}
    found = CodeInstance[]
    for method in Internals.all_methods()
        method.module === Internals.Compiler || Internals.append_code!(found, method, world)
    end
    return filter!(!terminates, found)
end

# Adds `pending` to `found`, with all the code that calls any of it directly, other than Julia's tools.
function add_callers!(found::IdSet{CodeInstance}, pending::Vector{CodeInstance})::Nothing
    seen, followed = IdSet{CodeInstance}(), IdSet{MethodInstance}()
    while !isempty(pending)
        code = pop!(pending)
        (code in seen || haskey(STATE.current, code)) && continue
        push!(seen, code)
        instance = instance_of(code)
        method = instance.def
        method isa Method && (@atomic code.max_world) >= STATE.world || continue
        is_tool = role_of(method) == TOOL && !mentions_program(instance.specTypes, false)
        is_tool && !is_scope_maker(instance) && continue
        push!(found, code)
        instance in followed || Internals.append_callers!(pending, instance)
        push!(followed, instance)
    end
    return nothing
end

function scope_makers()::Vector{CodeInstance}
    found = CodeInstance[]
    for method in SCOPE_CONSTRUCTORS
        Internals.append_code!(found, method, STATE.world)
    end
    return filter!(code -> is_scope_maker(instance_of(code)), found)
end

const SCOPE_CONSTRUCTORS = collect(Method, methods(Scope))

const TOKEN_SETTING = Union{typeof(CANCEL_TOKEN), Pair{typeof(CANCEL_TOKEN)}}

# Whether it makes a dynamic scope in which `CANCEL_TOKEN` has a new value.
function is_scope_maker(instance::MethodInstance)::Bool
    instance.def in SCOPE_CONSTRUCTORS || return false
    types = (Internals.unwrap_unionall(instance.specTypes)::DataType).parameters
    for index in eachindex(types)
        type = types[index]
        type isa Internals.TypeofVararg && isdefined(type, :T) && (type = type.T)
        type isa Type && type <: TOKEN_SETTING && return true
    end
    return false
end

# The code that `edges` reach and that has been neither surveyed nor given a stand-in, and whether any
# of it puts itself under a token.
function unguarded_code(edges::SimpleVector, world::UInt)::Tuple{IdSet{CodeInstance}, Bool}
    found, pending = IdSet{CodeInstance}(), SimpleVector[edges]
    while !isempty(pending)
        edges = pop!(pending)
        for index in eachindex(edges)
            code = code_at(edges[index], world)
            code === nothing && continue
            # An opaque closure is called without dispatch, so no stand-in could replace it later.
            is_opaque(code) && level() == CHECKED && return found, true
            (code in STATE.entering || is_scope_maker(instance_of(code))) && return found, true
            (code in found || haskey(STATE.stand_ins, code) || is_in_image(code)) && continue
            is_settled(code) && continue
            push!(found, code)
            push!(pending, edges_of(code))
        end
    end
    return found, false
end
