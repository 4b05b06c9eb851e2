# `@cancellable`: puts a marker into every loop and every function of an expression.

"""
    @cancellable function f(...) ... end
    @cancellable for ... end
    @cancellable begin ... end

Make every loop and every recursion that is written in the expression stop when
[`CANCEL_TOKEN`](@ref) is cancelled, closures and comprehensions included. Loops stay vectorised.

The [`CancellationRequest`](@ref) waits while a lock is held, in a finalizer, under `disable_sigint`
and in a callback of `sort!` or another update of Base's. The text of a `finally` block gets no checks,
and neither do the loops of other functions that this code calls.
"""
macro cancellable(code)
    Meta.isexpr(code, :module) &&
        throw(ArgumentError("@cancellable takes a function, a loop or a block, not a module"))
    # Expanded first, so that only Julia's own syntax is left, and the loops of `@simd` and
    # `@threads` are seen.
    expanded = expand_known_macros(__module__, code)
    marked = add_markers(expanded)
    return esc(is_definition(expanded) ? marked : Expr(:block, marker(:entry_marker), marked))
end

# Code that another macro has made may name macros of that one's module, which only Julia can find.
function expand_known_macros(home::Module, code)
    has_unknown_macro(home, code) || return macroexpand(home, code)
    code.head in (:macrocall, :quote) && return code
    return Expr(code.head, (expand_known_macros(home, part) for part in code.args)...)
end

function has_unknown_macro(home::Module, code)::Bool
    code isa Expr || return false
    if code.head === :macrocall
        name = code.args[1]
        while Meta.isexpr(name, :.)
            name = name.args[1]
        end
        name isa Symbol && !isdefined(home, name) && return true
    end
    return any(part -> has_unknown_macro(home, part), code.args)
end

marker(name::Symbol)::Expr = Expr(:call, GlobalRef(@__MODULE__, name))

# Puts the marker before the first statement, after the line that it is to have. Lowering copies the
# annotations in front of that statement to the methods for keywords and defaults.
function with_marker(name::Symbol, code)::Expr
    Meta.isexpr(code, :block) || return Expr(:block, marker(name), code)
    is_statement(part) = !(part isa LineNumberNode || Meta.isexpr(part, :meta))
    position = something(findfirst(is_statement, code.args), length(code.args) + 1)
    statements = isempty(code.args[position:end]) ? Any[nothing] : code.args[position:end]
    return Expr(:block, code.args[1:(position - 1)]..., marker(name), statements...)
end

function is_signature(code)::Bool
    Meta.isexpr(code, (:where, :(::), :escape)) && return is_signature(code.args[1])
    return Meta.isexpr(code, :call)
end

function is_definition(code)::Bool
    Meta.isexpr(code, :escape) && return is_definition(code.args[1])
    return Meta.isexpr(code, :function, 2) ||
        (Meta.isexpr(code, :(=)) && is_signature(code.args[1]))
end

add_markers(code) = code

function add_markers(code::Expr)
    head, parts = code.head, code.args
    if head in (:quote, :inert, :meta, :macro, :macrocall, :module)
        return code
    elseif head === :if && parts[1] == Expr(:generated)
        return code # The first branch runs inside the compiler.
    elseif head === :(->) || (head !== :escape && is_definition(code))
        return Expr(head, parts[1], with_marker(:entry_marker, add_markers(parts[2])))
    elseif head === :for
        return Expr(head, mark_ranges(parts[1]), with_marker(:loop_marker, add_markers(parts[2])))
    elseif head === :while
        # In the condition, inference sees every state in which the loop can start an iteration.
        return Expr(head, with_marker(:loop_marker, add_markers(parts[1])), add_markers(parts[2]))
    elseif head === :generator || head === :filter
        return mark_generator(code)
    elseif head === :symboliclabel
        return Expr(:block, code, marker(:pinned_marker))
    elseif (head === :try && length(parts) >= 4) || head === :tryfinally
        cleanup = head === :try ? 4 : 2
        return Expr(
            head,
            (i == cleanup ? part : add_markers(part) for (i, part) in enumerate(parts))...
        )
    end
    return Expr(head, map(add_markers, parts)...)
end

# In `for i in a, j in b`, the loop over `a` runs nothing but `b`.
function mark_ranges(ranges::Expr)::Expr
    ranges.head === :block || return mark_range(ranges, false)
    return Expr(:block, (mark_range(range, i > 1) for (i, range) in enumerate(ranges.args))...)
end

function mark_range(range, is_inner::Bool)
    Meta.isexpr(range, :(=)) || return range
    values = add_markers(range.args[2])
    return Expr(:(=), range.args[1], is_inner ? with_marker(:loop_marker, values) : values)
end

# The first part is the element or the condition. A nested generator marks its own.
function mark_generator(code::Expr)::Expr
    first, rest = add_markers(code.args[1]), map(add_markers, code.args[2:end])
    is_nested = Meta.isexpr(first, (:generator, :flatten))
    return Expr(code.head, is_nested ? first : with_marker(:loop_marker, first), rest...)
end
