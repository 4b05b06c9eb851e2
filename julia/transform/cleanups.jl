# Marking `finally` blocks, so that a request which comes during one lets it finish.
#
# Lowering writes such a block twice. One copy is the handler, and ends with `rethrow`. The other
# follows the handler, and is where the body's own exits lead.

struct CleanupMarks
    enter::Expr
    leave::Expr
end

const CLEANUP_MARKS = let effects = Internals.HARMLESS | Internals.NOTHROW
    CleanupMarks(
        foreign_call("rl_enter_cleanup", Nothing, effects),
        foreign_call("rl_leave_cleanup", Nothing, effects),
    )
end

function add_cleanup_marks!(
    insertions::Vector{Insertion},
    code::CodeInfo,
    marks::CleanupMarks,
)::Nothing
    statements = code.code
    for enter in eachindex(statements)
        handler = cleanup_handler(code, enter)
        any(index -> may_reach_check(statements, index), handler) || continue
        # The handler that catches the `rethrow` takes this mark away.
        push!(insertions, Insertion(first(handler), Any[marks.enter], 1:(first(handler) - 1)))
        mark_early_exits!(insertions, statements, handler, marks)
        block = ordinary_copy(statements, handler)
        isempty(block) && continue
        push!(insertions, Insertion(first(block), Any[marks.enter], 1:(first(block) - 1)))
        mark_early_exits!(insertions, statements, block, marks)
        pushfirst!(insertions, Insertion(last(block) + 1, Any[marks.leave], block))
    end
    return nothing
end

# A `return`, `break` or `continue` in the block.
function mark_early_exits!(
    insertions::Vector{Insertion},
    statements::Vector{Any},
    block::UnitRange{Int},
    marks::CleanupMarks,
)::Nothing
    for index in block
        statement = statements[index]
        leaves = statement isa GotoNode && statement.label ∉ first(block):(last(block) + 1)
        (leaves || statement isa ReturnNode) && push!(insertions, Insertion(index, marks.leave))
    end
    return nothing
end

# The body of a `try` with a `finally` begins by setting a variable without a name to -1.
function has_finally(code::CodeInfo, enter::Int)::Bool
    statement = code.code[enter]
    statement isa EnterNode && statement.catch_dest != 0 || return false
    Meta.isexpr(code.code[enter + 1], :(=)) || return false
    variable, value = (code.code[enter + 1]::Expr).args
    value === -1 && variable isa SlotNumber || return false
    # At the top level it has a number.
    name = String(code.slotnames[variable.id])
    return isempty(name) || (startswith(name, "#s") && all(isdigit, name[3:end]))
end

# The statements of the handler before its `rethrow`. Empty if there is no such block, or it never ends.
function cleanup_handler(code::CodeInfo, enter::Int)::UnitRange{Int}
    has_finally(code, enter) || return NOWHERE
    start, open = (code.code[enter]::EnterNode).catch_dest, 1
    for index in start:length(code.code)
        open += has_finally(code, index) - is_call_of(code.code[index], :rethrow)
        open == 0 && return start:(index - 1)
    end
    return NOWHERE
end

pops_exception(@nospecialize(statement))::Bool = Meta.isexpr(statement, :pop_exception)

# The two copies differ only in where they drop the exception. Empty if the body can only throw.
function ordinary_copy(statements::Vector{Any}, handler::UnitRange{Int})::UnitRange{Int}
    ending = findnext(statement -> statement isa ReturnNode, statements, last(handler) + 1)
    start = something(ending, length(statements)) + 1
    any(index -> jump_target(statements[index]) == start, 1:(first(handler) - 1)) || return NOWHERE
    next = start
    for index in handler
        pops_exception(statements[index]) && continue
        next = something(findnext(!pops_exception, statements, next), length(statements))
        next < length(statements) && is_alike(statements[index], statements[next]) || return NOWHERE
        next += 1
    end
    # A block that ends with a `catch` ends by dropping that one's exception.
    pops_exception(statements[last(handler)]) && pops_exception(statements[next]) && (next += 1)
    return start:(next - 1)
end

function is_alike(@nospecialize(one), @nospecialize(other))::Bool
    typeof(one) === typeof(other) || return false
    one isa Expr && return one.head === (other::Expr).head
    return !(one isa GlobalRef) || one === other
end

# False for the statements of the commonest cleanup, which only unlocks.
function may_reach_check(statements::Vector{Any}, index::Int)::Bool
    0 < jump_target(statements[index]) <= index && return true
    callee = callee_of(statements, index)
    callee === nothing && return false
    callee isa GlobalRef || return true
    return !(callee.mod === Core || (callee.mod === Base && callee.name === :unlock))
end
