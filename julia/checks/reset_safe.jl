# `@reset_safe`: the user's word that a region may span something that the passes cannot prove safe.

"""
    @reset_safe @ccall library.f(x::T)::R
    @reset_safe ccall((:f, library), R, (T,), x)
    @reset_safe function f(...) ... end

Assert that the code may be abandoned at any instruction, so that a [`@cancel_check`](@ref) before it
covers it too.

A C function must take no lock, allocate nothing, and neither call Julia nor throw. Its symbol is
resolved outside the region. For a Julia function the assertion covers the stores of plain data and
the `ccall`s in its body, and makes it `@noinline`. Stores of references, and calls to functions that
are not reset-safe, still end the region.
"""
macro reset_safe(code)
    expanded = expand_known_macros(__module__, code)
    asserted = assert_ccalls(expanded)
    if Meta.isexpr(asserted, (:function, :(=))) && is_definition(asserted)
        body = with_marker(:assert_own_stores, asserted.args[2])
        return esc(Expr(
            asserted.head,
            asserted.args[1],
            Expr(:block, Expr(:meta, :noinline), body.args...),
        ))
    end
    asserted == expanded &&
        throw(ArgumentError("@reset_safe takes a function definition or a ccall, not `$code`"))
    return esc(asserted)
end

assert_ccalls(code) = code

function assert_ccalls(code::Expr)::Expr
    code.head in (:quote, :inert, :macrocall) && return code
    parts = map(assert_ccalls, code.args)
    if code.head === :call && length(parts) >= 4 && parts[1] in (:ccall, GlobalRef(Base, :ccall))
        parts[2] = Expr(:call, asserted_callee, address_of(parts[2]))
    end
    return Expr(code.head, parts...)
end

# A `ccall` by name would go through a stub that resolves the symbol at the first call.
function address_of(callee)
    is_name = callee isa Union{QuoteNode, String} || Meta.isexpr(callee, :tuple)
    return is_name ? Expr(:call, :cglobal, callee) : callee
end
