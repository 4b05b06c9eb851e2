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

# Without autocancel, a wait for a lock must still know cleanup. Code in an image is compiled again for
# that only if it must be anyway, and no mark goes into a new image.
function needs_marks(code::CodeInstance)::Bool
    level() == DIVERTED && !terminates(code) && !Base.generating_output() || return false
    return !is_in_image(code) || code in STATE.undiverted
end

# A program's code that lacks its marks. Dynamic dispatch may reach it, so it counts as undiverted.
function unmarked_code()::Vector{CodeInstance}
    found = CodeInstance[]
    level() == DIVERTED && !Base.generating_output() || return found
    for method in Internals.all_methods()
        origin_of(method.module) == FROM_PROGRAM &&
            Internals.append_code!(found, method, STATE.world)
    end
    return filter!(found) do code
        terminates(code) || haskey(STATE.current, code) ?
            false :
            mark_cleanups!(instance_of(code).def::Method) > get(STATE.stamps, code, 0)
    end
end

# Gives `method` its marks and no checks, and returns the time of that, or zero if it has none.
function mark_cleanups!(method::Method)::Int
    haskey(STATE.rewrites, method) && return rewritten_at(method)
    rewrite = STATE.rewrites[method] = Rewrite(nothing, 0x00, false, 0)
    is_plain = role_of(method) == ORDINARY && !method.is_for_opaque_closure
    is_plain && Internals.has_source(method) || return 0
    original, marks = Internals.stored_source(method), Insertion[]
    code = Internals.source_of(method, original)
    add_cleanup_marks!(marks, code, CLEANUP_MARKS)
    isempty(marks) && return 0
    code.has_fcall = true
    Internals.store_source!(method, Internals.stored_source(method, insert_all!(code, marks)))
    rewrite.original = original
    return rewrite.stamp = tick!()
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
