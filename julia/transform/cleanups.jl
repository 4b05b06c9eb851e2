# Marking `finally` blocks, so that a request which comes during one lets it finish.
#
# Lowering writes such a block twice. One copy is the handler, and ends with `rethrow`. The other is
# where the jump before the handler leads.

cleanup_mark(name::String)::Expr = foreign_call(
    name,
    Nothing,
    Internals.HARMLESS | Internals.NOTHROW,
)

function add_cleanup_marks!(insertions::Vector{Insertion}, code::CodeInfo)::Nothing
    statements = code.code
    for enter in eachindex(statements)
        statement = statements[enter]
        statement isa EnterNode && statement.catch_dest != 0 || continue
        handler = cleanup_handler(statements, enter, statement.catch_dest)
        any(index -> may_reach_check(statements, index), handler) || continue
        # The handler that catches the `rethrow` takes this mark away.
        push!(insertions, Insertion(first(handler), cleanup_mark("rl_enter_cleanup")))
        for start in ordinary_copies(statements, enter, handler)
            block = start:(start + length(handler) - 1)
            enter_mark, leave_mark = cleanup_mark("rl_enter_cleanup"),
                cleanup_mark("rl_leave_cleanup")
            push!(insertions, Insertion(start, Any[enter_mark], 1:(start - 1)))
            pushfirst!(insertions, Insertion(last(block) + 1, Any[leave_mark], block))
        end
    end
    return nothing
end

# The statements of the handler before its `rethrow`. Empty if it can end in any other way.
function cleanup_handler(statements::Vector{Any}, enter::Int, start::Int)::UnitRange{Int}
    furthest = start
    for index in start:(length(statements) - 1)
        statement = statements[index]
        if is_call_of(statement, :rethrow) && pops(statements[index + 1], enter)
            furthest <= index && return start:(index - 1)
        end
        # The handler of a `finally` inside this one, such as that of `@lock`, ends in the same way.
        pops(statement, enter) && is_call_of(statements[index - 1], :rethrow) && continue
        target = jump_target(statement)
        (pops(statement, enter) || 0 < target < start) && break
        furthest = max(furthest, target)
    end
    return NOWHERE
end

pops(@nospecialize(statement), enter::Int)::Bool = Meta.isexpr(statement, :pop_exception) &&
    (statement::Expr).args[1] === SSAValue(enter)

function ordinary_copies(statements::Vector{Any}, enter::Int, handler::UnitRange{Int})::Vector{Int}
    starts = Int[]
    for index in enter:(first(handler) - 1)
        start = jump_target(statements[index])
        last(handler) < start <= length(statements) - length(handler) && start ∉ starts || continue
        shift = start - first(handler)
        is_copy(index::Int) = is_alike(statements[index], statements[index + shift], shift)
        all(is_copy, handler) && push!(starts, start)
    end
    return starts
end

function is_alike(@nospecialize(one), @nospecialize(other), shift::Int)::Bool
    typeof(one) === typeof(other) || return false
    one isa Expr && return one.head === (other::Expr).head
    one isa GlobalRef && return one === other
    return jump_target(one) == 0 || jump_target(one) + shift == jump_target(other)
end

# False for the statements of the commonest cleanup, which only unlocks.
function may_reach_check(statements::Vector{Any}, index::Int)::Bool
    0 < jump_target(statements[index]) <= index && return true
    callee = callee_of(statements, index)
    callee === nothing && return false
    callee isa GlobalRef || return true
    return !(callee.mod === Core || (callee.mod === Base && callee.name === :unlock))
end
