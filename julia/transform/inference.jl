# What takes the place of Julia's entry to inference. For a call that needs checks it infers, surveys,
# and infers again until nothing is stale, and only then makes machine code.

# Two rounds find the loops, and a third what those make necessary.
const MOST_ROUNDS = 6

@noinline Base.@nospecializeinfer function on_inference(@nospecialize(arguments))
    instance, world, mode, trim = getfield(arguments, 1),
        getfield(arguments, 2),
        getfield(arguments, 3),
        getfield(arguments, 4)
    call = InferenceCall(instance::MethodInstance, world::UInt, mode::UInt8, trim::UInt8)
    (holds_state() || level() == UNTOUCHED || is_part_of_this(call.instance)) &&
        return Internals.infer_as_julia(call)
    return infer(call, is_needed_now(call.world))
end

# Compiling the transform must not need the transform.
function is_part_of_this(instance::MethodInstance)::Bool
    method = instance.def
    return method isa Method && (method.module === Transform || method.module === Internals)
end

function is_needed_now(world::UInt)::Bool
    world >= STATE.world || return false
    return level() == DIVERTED ||
        is_under_token() ||
        ((@atomic STATE.is_always_needed) && !is_shielded())
end

function infer(call::InferenceCall, is_needed::Bool)
    thunk = Thunk(call)
    interpreter = Internals.new_interpreter(call)
    for round in 1:MOST_ROUNDS
        stamp = @atomic STATE.clock
        code, edges = infer_once(interpreter, call, thunk)
        with_state(() -> note_inferred!(interpreter, stamp))
        if !is_needed
            unguarded, enters_scope = with_state(() -> unguarded_code(edges, call.world))
            is_needed = enters_scope && call.world >= STATE.world
            is_needed || return emit(interpreter, call, code, stamp, unguarded)
        end
        is_stale = survey!(edges, call.world, round == MOST_ROUNDS) | check_thunk!(thunk)
        is_stale || return emit(interpreter, call, code, stamp, nothing)
        thunk === nothing || code === nothing || Internals.retire!(code)
        interpreter = successor(interpreter, call)
    end
    return Internals.infer_as_julia(call)
end

# A top-level statement, which has its source in its cache.
mutable struct Thunk
    const entry::CodeInstance
    const source::CodeInfo
    has_checks::Bool
end

function Thunk(call::InferenceCall)::Union{Nothing, Thunk}
    call.instance.def isa Module || return nothing
    entry = Internals.source_entry(call.instance, call.world)
    entry === nothing && return nothing
    source = Internals.stored_source(entry).source::CodeInfo
    return Thunk(entry, copy(source), any(is_top_level_check, source.code))
end

# Returns whether it has added checks.
function check_thunk!(thunk::Union{Nothing, Thunk})::Bool
    (thunk === nothing || thunk.has_checks || level() != CHECKED) && return false
    thunk.has_checks = true
    return add_checks!(thunk.source, ORDINARY, 0x00) !== nothing
end

# The result, and the edges from which to survey it.
function infer_once(
    interpreter::NativeInterpreter,
    call::InferenceCall,
    thunk::Union{Nothing, Thunk},
)::Tuple{Union{Nothing, CodeInstance}, SimpleVector}
    if thunk === nothing
        code = Internals.infer(interpreter, call)
        return code, svec(code)
    end
    edges = edges_of(interpreter, call.instance, thunk.source)
    # Inference overwrites the source that it is given.
    Internals.store_source!(thunk.entry, copy(thunk.source))
    return Internals.infer(interpreter, call), edges
end

function note_inferred!(interpreter::NativeInterpreter, stamp::Int)::Nothing
    for (code, source) in Internals.optimised_by(interpreter)
        method = instance_of(code).def
        method isa Method && Internals.is_newly_inferred(source) || continue
        haskey(STATE.stamps, code) && continue
        STATE.stamps[code] = stamp
        level() == CHECKED && origin_of(method.module) == FROM_PROGRAM || continue
        # Any call that is dispatched at run time may lead back here.
        Internals.has_dynamic_call(source) && note_dynamic_call!(code, method)
    end
    return nothing
end

function note_dynamic_call!(code::CodeInstance, method::Method)::Nothing
    rewrite!(method, CHECKS_ENTRY)
    entry = Internals.source_entry(
        instance_of(code),
        min((@atomic code.max_world), get_world_counter()),
    )
    entry === nothing || rewrite!(entry, CHECKS_ENTRY)
    return nothing
end

# A new interpreter, since the old one remembers results from the old source.
function successor(interpreter::NativeInterpreter, call::InferenceCall)::NativeInterpreter
    next = Internals.new_interpreter(call)
    for (code, source) in Internals.optimised_by(interpreter)
        Internals.is_retired(code) || (Internals.optimised_by(next)[code] = source)
    end
    return next
end

# `unguarded` is the code that needs stand-ins, or `nothing` if it has been surveyed.
function emit(
    interpreter::NativeInterpreter,
    call::InferenceCall,
    code::Union{Nothing, CodeInstance},
    stamp::Int,
    unguarded::Union{Nothing, IdSet{CodeInstance}},
)
    result = Internals.emit(interpreter, call, code)
    # Not in the closure, whose type must be known: compiling it here would need this function.
    unguarded !== nothing && result isa CodeInstance && push!(unguarded, result)
    with_state() do
        # Callees whose source had been dropped were inferred again.
        note_inferred!(interpreter, stamp)
        unguarded === nothing && return nothing
        union!(unguarded, keys(Internals.optimised_by(interpreter)))
        for other in unguarded
            terminates(other) ||
                is_settled(other) ||
                !Internals.is_cached(other) ||
                add_stand_in!(other)
        end
    end
    return result
end

# Has the call that `signature` describes inferred with its checks, as it would be under a token.
function prepare(@nospecialize(signature))::Nothing
    level() == UNTOUCHED && return nothing
    world = get_world_counter()
    call = InferenceCall(Internals.instance_for(signature, world), world)
    protected(() -> Internals.invoke_in_world(STATE.world, infer, call, true))
    return nothing
end
