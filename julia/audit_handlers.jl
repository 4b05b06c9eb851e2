# Whether a frame's `try` blocks are ready for an exception that inference did not foresee.
#
# Inference gives a handler the join of the variables' states, and of the exception types, over the
# statements that can throw. With no such statement the handler is removed. To see what a handler
# was given, the frame's function is inferred again, in a world that gives the same result.

struct Handlers
    obstacle::Union{Nothing, Symbol}
    # Whether a `catch` may end the exception, so that the frame returns a value.
    may_recover::Bool
end

const HANDLERS = IdDict{Any, Any}()
const EXPECTED_RESULTS = IdDict{Any, Any}()

handlers_of(frame::Frame, innermost::Bool)::Handlers = remembered(
    () -> check_handlers(frame, innermost),
    HANDLERS,
    frame,
)

function check_handlers(frame::Frame, innermost::Bool)::Handlers
    code = frame.code::Core.CodeInstance
    is_uninferred_thunk(code.def::Core.MethodInstance) && return Handlers(nothing, false)
    world = inferred_in(code)
    # An inlined function may have been inferred for constant arguments, which cannot be repeated.
    # Hardly any is inlined with its handlers still in place.
    inlined = push!(frame.activations[2:end], Activation(frame.hidden, Int[]))
    for activation in inlined, instance in activation.instances
        source = lowered(instance, world)
        source === nothing && return Handlers(:unknown_code, false)
        has_handlers(source) || continue
        is_guarded(source, places(source, activation.lines)) &&
            return Handlers(:removed_handler, false)
    end
    source = lowered(code.def::Core.MethodInstance, world)
    source === nothing && return Handlers(:unknown_code, false)
    has_handlers(source) || return Handlers(nothing, false)
    stops = frame.in_some_loop ?
        loop_places(source, code) :
        places(source, frame.activations[1].lines)
    innermost && append!(stops, ends_of_loops(source, stops))
    is_guarded(source, stops) || return Handlers(nothing, false)
    state = infer_again(code)
    state === nothing && return Handlers(:unknown_code, false)
    may_recover = false
    for place in stops
        place in state.unreachable && continue
        obstacle = handler_obstacle(state, source, place)
        obstacle === nothing || return Handlers(obstacle, false)
        may_recover |= any(enter -> recovers(state, source, enter), enclosing(state, place))
    end
    return Handlers(nothing, may_recover)
end

has_handlers(source::Core.CodeInfo)::Bool = any(
    index -> source.code[index] isa Core.EnterNode,
    eachindex(source.code),
)

# Whether a `try` that matters may be around one of the statements.
function is_guarded(source::Core.CodeInfo, statements::Vector{Int})::Bool
    regions = Compiler.ComputeTryCatch{Compiler.TryCatchFrame}()(source.code)
    matters(enter) = !may_be_skipped(source, enter)
    return any(place -> any(matters, enclosing(regions, place)), statements)
end

# The `enter` statements of the `try` blocks around a statement, innermost first.
enclosing(state::Compiler.InferenceState, place::Int)::Vector{Int} = enclosing(
    state.handler_info,
    place,
)

function enclosing(regions::Compiler.HandlerInfo{Compiler.TryCatchFrame}, place::Int)::Vector{Int}
    enters = Int[]
    while (handler = Compiler.gethandler(regions, place)) !== nothing
        place = handler.enter_idx
        push!(enters, place)
    end
    return enters
end

# Whether nothing is lost if this handler does not run. An outer handler restores the scope that
# `@with` set, `@time` only stops its counters, and `@test` only notes an error that its test set
# then records.
function may_be_skipped(source::Core.CodeInfo, enter::Int)::Bool
    node = source.code[enter]::Core.EnterNode
    (isdefined(node, :scope) || stops_timing(source, node.catch_dest)) && return true
    scopes, names = statement_scopes(source), Symbol[]
    for index in node.catch_dest:length(source.code)
        isempty(scopes[index]) && return false
        endswith(String(scopes[index][end].file), "/Test/src/Test.jl") || return false
        pops_exception(source.code[index], enter) && return false
        collect_names!(names, source.code[index])
        :Threw in names && return true # Which `@test` makes, and `@testset` does not.
    end
    return false
end

# Whether `@time`'s handler begins at `start`. In top-level code its file is not always recorded.
function stops_timing(source::Core.CodeInfo, start::Int)::Bool
    named = GlobalRef[]
    for index in start:length(source.code)
        source.code[index] isa GlobalRef && push!(named, source.code[index])
        (length(named) == 3 || Meta.isexpr(source.code[index], :pop_exception)) && break
    end
    names = (:-, :time_ns, :cumulative_compile_timing)
    return length(named) == 3 && all(index -> named[index] == GlobalRef(Base, names[index]), 1:3)
end

pops_exception(@nospecialize(statement), enter::Int)::Bool = Meta.isexpr(
    statement,
    :pop_exception,
) &&
    (statement::Expr).args[1] === Core.SSAValue(enter)

recovers(state::Compiler.InferenceState, source::Core.CodeInfo, enter::Int)::Bool = any(
    index -> pops_exception(source.code[index], enter) && index ∉ state.unreachable,
    eachindex(source.code),
)

# Only the first handler needs a look. Inference saw it run, so those around it are ready.
function handler_obstacle(state::Compiler.InferenceState, source::Core.CodeInfo, place::Int)::Union{
    Nothing,
    Symbol,
}
    for enter in enclosing(state, place)
        start = (source.code[enter]::Core.EnterNode).catch_dest
        if start in state.unreachable
            may_be_skipped(source, enter) ? continue : return :removed_handler
        end
        expects_request(state, source, enter) || return :exception_type
        return expects_variables(state, source, place, start) ? nothing : :stale_variable
    end
    return nothing
end

# Whether the handler allows for a `CancellationRequest`, or never looks at the exception.
function expects_request(state::Compiler.InferenceState, source::Core.CodeInfo, enter::Int)::Bool
    regions = state.handler_info
    handler = regions.handler_at[enter + 1][1]
    is_within(CancellationRequest, regions.handlers[handler].exct) && return true
    for (index, statement) in enumerate(source.code)
        regions.handler_at[index][2] == handler || continue
        Meta.isexpr(statement, :the_exception) && return false
        Meta.isexpr(statement, :(=)) || continue
        variable, value = (statement::Expr).args
        Meta.isexpr(value, :the_exception) || continue
        is_live(state, source, variable::Core.SlotNumber, index + 1) && return false
    end
    return true
end

# Whether the handler at `start` allows for what each variable that it reads may hold at `place`.
function expects_variables(
    state::Compiler.InferenceState,
    source::Core.CodeInfo,
    place::Int,
    start::Int,
)::Bool
    nothrow = Compiler.has_flag(state.ssaflags[place], Compiler.IR_FLAG_NOTHROW)
    # Then inference has handed this very state to the handler.
    is_call(source.code[place]) && !nothrow && return true
    actual, expected = variables_at(state, source, place), variables_at(state, source, start)
    has_test = has_union = false
    for slot in eachindex(actual)
        is_live(state, source, Core.SlotNumber(slot), start) || continue
        is_within(actual[slot].typ, expected[slot].typ) || return false
        actual[slot].undef <= expected[slot].undef || return false
        has_test |= expected[slot].typ === Bool && holds_test(source, slot)
        has_union |= !has_one_type(expected[slot].typ)
    end
    # Inference may have tied a `Bool` to the type of another variable, and keeps no record of that.
    return !(has_test && has_union)
end

# Whether a variable is ever given anything but `true` or `false`.
holds_test(source::Core.CodeInfo, slot::Int)::Bool = any(eachindex(source.code)) do index
    statement = source.code[index]
    assigned_slot(statement) === Core.SlotNumber(slot) && !((statement::Expr).args[2] isa Bool)
end

has_one_type(@nospecialize(type))::Bool = !(type isa Type) ||
    type === Union{} ||
    isconcretetype(type)

# What is known of the variables before a statement, or something weaker.
function variables_at(state::Compiler.InferenceState, source::Core.CodeInfo, place::Int)::Vector{
    Compiler.VarState,
}
    block = Compiler.block_for_inst(state.cfg, place)
    variables = copy(state.bb_vartables[block]::Vector{Compiler.VarState})
    for index in state.cfg.blocks[block].stmts.start:(place - 1)
        statement = source.code[index]
        if statement isa Core.NewvarNode
            variables[statement.slot.id] = Compiler.VarState(Union{}, true)
        elseif (slot = assigned_slot(statement)) !== nothing
            variables[slot.id] = Compiler.VarState(state.ssavaluetypes[index], false)
        end
    end
    return variables
end

function assigned_slot(@nospecialize(statement))::Union{Nothing, Core.SlotNumber}
    Meta.isexpr(statement, :(=)) || return nothing
    target = (statement::Expr).args[1]
    return target isa Core.SlotNumber ? target : nothing
end

# Whether some path from `start` reads `slot` before it writes it.
function is_live(
    state::Compiler.InferenceState,
    source::Core.CodeInfo,
    slot::Core.SlotNumber,
    start::Int,
)::Bool
    pending, seen = [start], BitSet()
    while !isempty(pending)
        index = pop!(pending)
        (index in seen || index in state.unreachable) && continue
        push!(seen, index)
        statement = source.code[index]
        reads(statement, slot) && return true
        for enter in enclosing(state, index)
            push!(pending, (source.code[enter]::Core.EnterNode).catch_dest)
        end
        assigned_slot(statement) === slot && continue
        statement isa Core.NewvarNode && statement.slot === slot && continue
        statement isa Core.GotoIfNot && push!(pending, statement.dest)
        statement isa Core.ReturnNode && continue
        push!(pending, statement isa Core.GotoNode ? statement.label : index + 1)
    end
    return false
end

function reads(@nospecialize(code), slot::Core.SlotNumber)::Bool
    code isa Core.GotoIfNot && return reads(code.cond, slot)
    code isa Core.ReturnNode && return isdefined(code, :val) && reads(code.val, slot)
    code isa Core.EnterNode && return isdefined(code, :scope) && reads(code.scope, slot)
    code isa Expr || return code === slot
    for index in (code.head === :(=) ? 2 : 1):length(code.args)
        reads(code.args[index], slot) && return true
    end
    return false
end

# Whether `caller` allows for everything that `callee` was inferred to return. It may not: inferred
# for constant arguments, the callee may have had no way to reach the `catch` that now returns.
expects_result(caller::Frame, callee::Frame)::Bool = remembered(
    () -> check_result(caller.code::Core.CodeInstance, callee.code::Core.CodeInstance),
    EXPECTED_RESULTS,
    (caller.code, callee.code),
)

function check_result(caller::Core.CodeInstance, callee::Core.CodeInstance)::Bool
    is_uninferred_thunk(caller.def::Core.MethodInstance) && return true
    state = infer_again(caller)
    state === nothing && return false
    optimiser = in_compiler(Compiler.OptimizationState, state, state.interp)
    ir = in_compiler(Compiler.run_passes_ipo_safe, optimiser.src, optimiser)::Compiler.IRCode
    result = in_compiler(
        Compiler.widenconditional,
        in_compiler(Compiler.cached_return_type, callee),
    )
    function_type = fieldtype((callee.def::Core.MethodInstance).specTypes, 1)
    for index in 1:length(ir.stmts)
        called = called_type(ir, ir.stmts.stmt[index])
        typeintersect(called, function_type) === Union{} && continue
        is_within(result, ir.stmts.type[index]) || return false
    end
    return true
end

# The type of the function that a statement calls, or `Union{}`.
function called_type(ir::Compiler.IRCode, @nospecialize(statement))
    Meta.isexpr(statement, (:call, :invoke)) || return Union{}
    arguments = (statement::Expr).args
    type_of(index) = in_compiler(
        Compiler.widenconst,
        in_compiler(Compiler.argextype, arguments[index], ir),
    )
    first = statement.head === :invoke ? 2 : 1
    called = type_of(first)
    called === typeof(Core._apply_iterate) && return type_of(first + 2)
    return called === typeof(Core.invoke) ? type_of(first + 1) : called
end

# The compiler is compiled for its own world, where no package has invalidated it.
in_compiler(@nospecialize(f), @nospecialize(arguments...)) = Base.invoke_in_world(
    inference_world(),
    f,
    arguments...,
)

is_within(@nospecialize(actual), @nospecialize(expected))::Bool = in_compiler(
    Compiler.:⊑,
    Compiler.typeinf_lattice(Compiler.NativeInterpreter()),
    actual,
    expected,
)

function infer_again(code::Core.CodeInstance)::Union{Nothing, Compiler.InferenceState}
    instance, world = code.def::Core.MethodInstance, inferred_in(code)
    source = lowered(instance, world)
    source === nothing && return nothing
    interpreter = Compiler.NativeInterpreter(world)
    result = Compiler.InferenceResult(instance, Compiler.typeinf_lattice(interpreter))
    uncached = Compiler.CACHE_MODE_NULL
    state = in_compiler(Compiler.InferenceState, result, source, uncached, interpreter)
    in_compiler(Compiler.typeinf, interpreter, state)
    return Compiler.is_inferred(state::Compiler.InferenceState) ? state : nothing
end
