# Loops in top-level code, which Julia may interpret.
#
# Under a token, `eval` wraps each statement in a macro call. Julia expands that when it gets to the
# statement, and the macro hands back the statement lowered, with checks.

# The interpreter cannot make a foreign call, but it can call these. The check has no loop, so with the
# effects of any other check, inference would evaluate it.
#
# A system image that is built without the library compiles them too, and would not start if it named
# one of the library's symbols. There they look it up when they are first called.
for (f, symbol, call) in (
        (
            :top_level_check,
            :rl_loop_check,
            foreign_call("rl_loop_check", Nothing, Internals.HARMLESS),
        ),
        (:enter_cleanup, :rl_enter_cleanup, CLEANUP_MARKS.enter),
        (:leave_cleanup, :rl_leave_cleanup, CLEANUP_MARKS.leave),
    )
    linked = QuoteNode(call)
    looked_up = QuoteNode(:(ccall(($(QuoteNode(symbol)), LIBRARY), Cvoid, ())))
    @eval @inline @generated $f() = LOADED[] ? $linked : $looked_up
end

const TOP_LEVEL_CHECK = Expr(:call, QuoteNode(top_level_check))
const TOP_LEVEL_MARKS = CleanupMarks(
    Expr(:call, QuoteNode(enter_cleanup)),
    Expr(:call, QuoteNode(leave_cleanup)),
)

is_top_level_check(@nospecialize(statement))::Bool = Meta.isexpr(statement, :call, 1) &&
    (
        (statement::Expr).args[1] === TOP_LEVEL_CHECK.args[1] ||
            (statement::Expr).args[1] === TOP_LEVEL_MARKS.enter.args[1]
    )

# `code`, such that its loops have checks when it is evaluated.
function with_checks(@nospecialize(code), line::LineNumberNode = LineNumberNode(1, :none))
    Meta.isexpr(code, :thunk) && return Expr(:thunk, checked_copy((code::Expr).args[1]::CodeInfo))
    code isa Expr && may_loop(code) || return code
    code.head === :toplevel && return Expr(:toplevel, each_with_checks(code.args, line)...)
    if code.head === :module && Meta.isexpr(code.args[end], :block)
        body = Expr(:block, each_with_checks((code.args[end]::Expr).args, line)...)
        return Expr(:module, code.args[1:(end - 1)]..., body)
    end
    return Expr(:macrocall, lowered_with_checks, line, QuoteNode(code))
end

function each_with_checks(statements::Vector{Any}, line::LineNumberNode)::Vector{Any}
    checked = Any[]
    for statement in statements
        statement isa LineNumberNode && (line = statement)
        push!(checked, with_checks(statement, line))
    end
    return checked
end

# A `finally` block counts too, since it needs its marks.
function may_loop(code::Expr)::Bool
    (code.head === :tryfinally || (code.head === :try && length(code.args) > 3)) && return true
    code.head in (:for, :while, :macrocall, :symbolicgoto, :comprehension, :typed_comprehension) &&
        return !(code.head === :macrocall && code.args[1] === lowered_with_checks)
    code.head in (:function, :macro, :->, :quote, :inert, :thunk) && return false
    for part in code.args
        part isa Expr && may_loop(part) && return true
    end
    return false
end

function lowered_with_checks(line::LineNumberNode, home::Module, quoted::QuoteNode)::Expr
    lowered = try
        Internals.lower(home, quoted.value, line)
    catch error
        Tokens.request_in(error) === nothing || rethrow()
        # Julia would wrap an error of this macro once more, so it is left to meet that error itself.
        return esc(Expr(:toplevel, line, quoted.value))
    end
    Meta.isexpr(lowered, (:thunk, :toplevel, :module)) && (lowered = with_checks(lowered, line))
    return esc(Expr(:toplevel, lowered))
end

function checked_copy(code::CodeInfo)::CodeInfo
    checked = copy(code)
    any(is_top_level_check, code.code) || add_interpretable_checks!(checked)
    return checked
end

# Returns whether it has changed `code`.
function add_interpretable_checks!(code::CodeInfo)::Bool
    insertions = Insertion[]
    add_cleanup_marks!(insertions, code, TOP_LEVEL_MARKS)
    add_loop_checks!(insertions, code, TOP_LEVEL_CHECK)
    isempty(insertions) || insert_all!(code, insertions)
    return !isempty(insertions)
end
