# `@cancellable`: puts a marker into every loop and every function of an expression.

"""
    @cancellable function f(...) ... end
    @cancellable for ... end
    @cancellable begin ... end

Make every loop and every recursion that is written in the expression stop when
[`CANCEL_TOKEN`](@ref) is cancelled, closures and comprehensions included. Loops stay vectorised.

The [`CancellationRequest`](@ref) waits while a lock is held, in a finalizer and under `disable_sigint`.
The text of a `finally` block gets no checks. The loops of other functions that this code calls get
them only from [`autocancel!`](@ref).
"""
macro cancellable(code)
    Meta.isexpr(code, :module) &&
        throw(ArgumentError("@cancellable takes a function, a loop or a block, not a module"))
    # Expanded first, so that only Julia's own syntax is left, and the loops of `@simd` and
    # `@threads` are seen.
    expanded = expand_known_macros(__module__, code)
    marked = add_markers(expanded, false)
    Transform.note_checks(__module__)
    return esc(is_definition(expanded) ? marked : with_entry_marker(marked))
end

@nospecialize

# Code that another macro has made may name macros of that one's module, which only Julia can find.
function expand_known_macros(home::Module, code)
    has_unknown_macro(home, code) || return macroexpand(home, code)
    code.head in (:macrocall, :quote) && return code
    return expression(code.head, Any[expand_known_macros(home, part) for part in code.args])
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
    for part in code.args
        has_unknown_macro(home, part) && return true
    end
    return false
end

function expression(head::Symbol, parts::Vector{Any})::Expr
    code = Expr(head)
    code.args = parts
    return code
end

marker(name::Symbol)::Expr = Expr(:call, GlobalRef(@__MODULE__, name))

# Puts the marker before the first statement, after the line that it is to have. Lowering copies the
# annotations in front of that statement to the methods for keywords and defaults.
function with_marker(name::Symbol, code)::Expr
    Meta.isexpr(code, :block) || return Expr(:block, marker(name), code)
    parts = copy((code::Expr).args)
    position = first_statement(parts)
    position > length(parts) && push!(parts, nothing)
    return expression(:block, insert!(parts, position, marker(name)))
end

function first_statement(parts::Vector{Any})::Int
    for (index, part) in enumerate(parts)
        part isa LineNumberNode || Meta.isexpr(part, :meta) || return index
    end
    return length(parts) + 1
end

# The check at the start of `code` goes inside a `try` that begins it, so that the cleanup runs.
function with_entry_marker(code)::Expr
    parts = code isa Expr ? copy(code.args) : Any[]
    inner = if Meta.isexpr(code, (:try, :tryfinally, :return, :(=))) && !isempty(parts)
        Meta.isexpr(code, :(=)) ? 2 : 1
    else
        Meta.isexpr(code, :block) ? first_statement(parts) : 0
    end
    is_try = Meta.isexpr(code, (:try, :tryfinally))
    is_try ||
        (inner in eachindex(parts) && begins_with_try(parts[inner])) ||
        return with_marker(:entry_marker, code)
    parts[inner] = with_entry_marker(parts[inner])
    return expression((code::Expr).head, parts)
end

function begins_with_try(code)::Bool
    code isa Expr && !isempty(code.args) || return false
    code.head in (:try, :tryfinally) && return true
    code.head in (:return, :(=)) && !is_definition(code) && return begins_with_try(code.args[end])
    return code.head === :block &&
        begins_with_try(get(code.args, first_statement(code.args), nothing))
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

# `in_try` says that a `catch` or `finally` of the same function is around `code`.
function add_markers(code, in_try::Bool)
    code isa Expr || return code
    head, parts = code.head, code.args
    if head in (:quote, :inert, :meta, :macro, :macrocall, :module)
        return code
    elseif head === :if && parts[1] == Expr(:generated)
        return code # The first branch runs inside the compiler.
    elseif head === :(->) || (head !== :escape && is_definition(code))
        return Expr(head, parts[1], with_entry_marker(add_markers(parts[2], false)))
    elseif head === :for || head === :while
        return mark_loop(code, in_try)
    elseif head === :continue
        return Expr(:block, marker(:loop_marker), code)
    elseif head === :generator || head === :filter
        return mark_generator(code, in_try)
    elseif head === :symboliclabel
        return Expr(:block, code, marker(:pinned_marker))
    end
    cleanup = head === :try ? 4 : head === :tryfinally ? 2 : 0
    marked = Any[]
    for (index, part) in enumerate(parts)
        push!(marked, index == cleanup ? part : add_markers(part, in_try || cleanup != 0))
    end
    return expression(head, marked)
end

# Marks only the loops that run as part of `code` itself, and does not look into macros or functions.
function with_loop_markers(code)
    code isa Expr || return code
    is_deferred = code.head in (:quote, :inert, :function, :macro, :->, :do, :struct, :module)
    (is_deferred || is_definition(code) || code.head === :macrocall && !is_test_set(code)) &&
        return code
    parts = Any[with_loop_markers(part) for part in code.args]
    code.head === :continue && return Expr(:block, marker(:loop_marker), code)
    code.head in (:for, :while) && (parts[2] = Expr(:block, parts[2], marker(:loop_marker)))
    return expression(code.head, parts)
end

is_test_set(call::Expr)::Bool = call.args[1] === Symbol("@testset")

# The check ends the body. So it comes before `iterate`, and an item that is taken reaches the body.
function mark_loop(code::Expr, in_try::Bool)::Expr
    top = code.head === :for ?
        mark_ranges(code.args[1]::Expr, in_try) :
        add_markers(code.args[1], in_try)
    body = add_markers(code.args[2], in_try)
    parts = Meta.isexpr(body, :block) ? copy((body::Expr).args) : Any[body]
    # The hints of `@simd` must stay last.
    has_hints = !isempty(parts) && Meta.isexpr(parts[end], :loopinfo)
    insert!(parts, length(parts) + 1 - has_hints, marker(:loop_marker))
    loop = Expr(code.head, top, expression(:block, parts))
    # A signal may stop the loop before its first round, so a `catch` must be inferred for that state
    # of the variables too.
    return in_try && code.head === :while ? Expr(:block, marker(:loop_marker), loop) : loop
end

# In `for i in a, j in b`, the loop over `a` runs nothing but `b`.
function mark_ranges(ranges::Expr, in_try::Bool)::Expr
    ranges.head === :block || return mark_range(ranges, in_try, in_try)
    marked = Any[]
    for range in ranges.args
        push!(marked, mark_range(range, in_try || !isempty(marked), in_try))
    end
    return expression(:block, marked)
end

function mark_range(range, needs_marker::Bool, in_try::Bool)
    Meta.isexpr(range, :(=)) || return range
    values = add_markers(range.args[2], in_try)
    needs_marker && (values = Expr(:call, first, Expr(:tuple, values, marker(:loop_marker))))
    return Expr(:(=), range.args[1], values)
end

# The first part is the element or the condition. A nested generator marks its own.
function mark_generator(code::Expr, in_try::Bool)::Expr
    parts = Any[add_markers(part, in_try) for part in code.args]
    Meta.isexpr(parts[1], (:generator, :flatten)) ||
        (parts[1] = with_marker(:element_marker, parts[1]))
    return expression(code.head, parts)
end

@specialize
