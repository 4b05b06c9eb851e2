# Surveys: finding the stale code that a call can reach without dynamic dispatch.
#
# Julia records with each piece of code the code that it was inferred from, inlined or not. A survey
# follows those edges. Code is stale if inference began before the last rewrite of its method, or if
# a callee is stale.

mutable struct Node
    const code::CodeInstance
    const stamp::Int
    const callers::Vector{Node}
    # The next edge to follow, or zero when all are done.
    next::Int
    is_stale::Bool
    reaches_check::Bool
end

struct Survey
    world::UInt
    nodes::IdDict{CodeInstance, Node}
    # Instances of generated functions, whose generators must run before the survey can finish.
    unexpanded::Vector{MethodInstance}
    expanded::IdSet{MethodInstance}
end

# Surveys from `edges`, retires what is stale, and returns whether any of `edges` was. With
# `is_last`, all is taken as up to date: another thread keeps inferring it unseen.
function survey!(edges::SimpleVector, world::UInt, is_last::Bool = false)::Bool
    survey = Survey(world, IdDict(), MethodInstance[], IdSet{MethodInstance}())
    while true
        verdict = with_state(() -> try_survey!(survey, edges, is_last))
        verdict === nothing || return verdict
        for instance in survey.unexpanded
            Internals.expand_generated(instance, world)
            push!(survey.expanded, instance)
        end
        empty!(survey.unexpanded)
        empty!(survey.nodes)
    end
end

function try_survey!(survey::Survey, edges::SimpleVector, is_last::Bool)::Union{Nothing, Bool}
    roots = CodeInstance[]
    for index in eachindex(edges)
        root = code_at(edges[index], survey.world)
        root === nothing || push!(roots, root)
    end
    foreach(root -> walk!(survey, root), roots)
    isempty(survey.unexpanded) || return nothing
    nodes = collect(values(survey.nodes))
    if level() == CHECKED
        spread_checks!(survey, nodes)
    end
    foreach(node -> node.is_stale |= is_outdated(survey, node), nodes)
    is_last ? foreach(node -> node.is_stale = false, nodes) : spread_staleness!(nodes)
    for node in nodes
        node.is_stale ? retire!(node.code) : (STATE.current[node.code] = node.reaches_check)
        withdraw_stand_in!(node.code)
    end
    return !is_last && any(Internals.is_retired, roots)
end

function code_at(@nospecialize(edge), world::UInt)::Union{Nothing, CodeInstance}
    edge isa CodeInstance && return edge
    return edge isa MethodInstance ? Internals.cached_code(edge, world) : nothing
end

is_settled(code::CodeInstance)::Bool = Internals.is_retired(code) ||
    haskey(STATE.current, code) ||
    is_spared(code)

# `missing` after the last. A call that was inferred with constant arguments, and is not inlined, goes to
# the code for their types. Julia records no edge to that, so it counts as one more.
function edge_at(code::CodeInstance, index::Int)
    edges = edges_of(code)
    index <= length(edges) && return edges[index]
    instance = instance_of(code)
    is_extra = index == length(edges) + 1 && instance.def isa Method && !Internals.is_cached(code)
    return is_extra ? instance : missing
end

function walk!(survey::Survey, root::CodeInstance)::Nothing
    (haskey(survey.nodes, root) || is_settled(root)) && return nothing
    path = Node[add_node!(survey, root, 0)]
    while !isempty(path)
        node = path[end]
        edge = edge_at(node.code, node.next)
        if edge === missing
            node.next = 0
            pop!(path)
            continue
        end
        node.next += 1
        # Such an edge names no code, and the code that it was inferred from may have been retired.
        edge isa MethodInstance &&
            get(STATE.retired, edge, 0) > node.stamp &&
            (node.is_stale = true)
        callee = code_at(edge, survey.world)
        callee === nothing && continue
        known = get(survey.nodes, callee, nothing)
        if known !== nothing
            known.next == 0 || note_recursion!(survey, callee)
        elseif is_settled(callee)
            node.is_stale |= Internals.is_retired(callee)
            node.reaches_check |= get(STATE.current, callee, false)
            continue
        else
            known = add_node!(survey, callee, node.stamp)
            push!(path, known)
        end
        push!(known.callers, node)
    end
    return nothing
end

function add_node!(survey::Survey, code::CodeInstance, callers_stamp::Int)::Node
    # Code that no cache holds was inferred along with its caller.
    stamp = get(() -> Internals.is_cached(code) ? 0 : callers_stamp, STATE.stamps, code)
    node = survey.nodes[code] = Node(code, stamp, Node[], 1, false, false)
    level() == CHECKED &&
        (node.reaches_check = rewrite_for!(survey, code, may_nest(code) ? CHECKS_ENTRY : 0x00))
    return node
end

# Rewrites the sources that `code` comes from, and returns whether they have checks.
function rewrite_for!(survey::Survey, code::CodeInstance, extras::UInt8)::Bool
    instance = instance_of(code)
    method = instance.def
    method isa Method || return false
    extras == 0 && terminates(code) && return false
    has_checks = rewrite!(method, extras).has_checks
    Internals.is_generated(method) || return has_checks
    entry = Internals.source_entry(instance, survey.world)
    entry === nothing || return rewrite!(entry, extras).has_checks
    instance in survey.expanded || push!(survey.unexpanded, instance)
    return has_checks
end

function note_recursion!(survey::Survey, code::CodeInstance)::Nothing
    instance = instance_of(code)
    method = instance.def
    level() == CHECKED && method isa Method || return nothing
    # With abstract arguments, half of Base seems to call itself.
    origin_of(method.module) == FROM_PROGRAM ||
        isdispatchtuple(instance.specTypes) ||
        return nothing
    survey.nodes[code].reaches_check |= rewrite_for!(survey, code, CHECKS_ENTRY)
    return nothing
end

# Finds the code that reaches a check, and protects the methods among it that must stay whole.
function spread_checks!(survey::Survey, nodes::Vector{Node})::Nothing
    pending = filter(node -> node.reaches_check, nodes)
    while !isempty(pending)
        node = pop!(pending)
        method = instance_of(node.code).def
        method isa Method &&
            must_stay_whole(method) &&
            rewrite_for!(survey, node.code, IS_PROTECTED)
        for caller in node.callers
            caller.reaches_check || push!(pending, caller)
            caller.reaches_check = true
        end
    end
    return nothing
end

function is_outdated(survey::Survey, node::Node)::Bool
    code, instance = node.code, instance_of(node.code)
    method = instance.def
    method isa Method || return false
    needs_marks(code) && mark_cleanups!(method) > node.stamp && return true
    code in STATE.undiverted && return true
    if get(STATE.diverted, method, 0) > node.stamp
        needs_divert(code, instance, DIVERTS[method]) && return true
    end
    level() == CHECKED && !terminates(code) || return false
    # Only its optimised source would tell whether it may recurse through dynamic dispatch.
    node.stamp == 0 && origin_of(method.module) == FROM_PROGRAM && return true
    rewritten_at(method) > node.stamp && return true
    return Internals.is_generated(method) &&
        rewritten_at(Internals.source_entry(instance, survey.world)) > node.stamp
end

function rewritten_at(owner::Union{Nothing, Method, CodeInstance})::Int
    rewrite = get(STATE.rewrites, owner, nothing)
    return rewrite === nothing ? 0 : rewrite.stamp
end

function spread_staleness!(nodes::Vector{Node})::Nothing
    pending = filter(node -> node.is_stale, nodes)
    while !isempty(pending)
        for caller in pop!(pending).callers
            caller.is_stale || push!(pending, caller)
            caller.is_stale = true
        end
    end
    return nothing
end

function retire!(code::CodeInstance)::Nothing
    Internals.retire!(code)
    Internals.is_cached(code) && (STATE.retired[instance_of(code)] = tick!())
    delete!(STATE.stamps, code)
    return nothing
end

# What a survey has found of `code`: `:checks`, `:whole`, `:ends`, `:spared` or `:no_loop`.
function reach_of(code::CodeInstance)::Symbol
    return with_state() do
        method = instance_of(code).def::Method
        terminates(code) && return :ends
        get(STATE.current, code, false) && return must_stay_whole(method) ? :whole : :checks
        return role_of(method) in (TOOL, RUNTIME) ? :spared : :no_loop
    end
end
