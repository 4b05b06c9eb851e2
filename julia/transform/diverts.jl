# Diverts: under a token, a method of Base calls a function of ours.

# `BEFORE` calls `advice(arguments...)` first. `INSTEAD` returns `advice(original, arguments...)`, where
# `original` has a copy of the method. `AFTER` calls `advice(value, arguments...)` on the way out. The
# last argument of a varargs method is its tuple.
@enum Timing::UInt8 BEFORE INSTEAD AFTER

struct Divert
    timing::Timing
    advice::Any
    original::Any
    # The calls that need it, and those among them that do not. The function's type is first.
    signature::Type
    exempt::Type
    # Whether it matters only where a check can throw inside the call.
    is_repair::Bool

    # One specialisation, and not one for each divert.
    Divert(@nospecialize(fields...)) = new(fields...)
end

const DIVERTS = IdDict{Method, Divert}()

# The source that each diverted method had.
const UNDIVERTED_SOURCES = IdDict{Method, StoredSource}()

function divert!(method::Method, divert::Divert)::Nothing
    UNDIVERTED_SOURCES[method] = Internals.stored_source(method)
    code = Internals.source_of(method)
    arguments = Any[argument_at(slot, method, code) for slot in 2:method.nargs]
    insertions = Insertion[]
    if divert.timing == AFTER
        for position in returns(code)
            value = (code.code[position]::ReturnNode).val
            push!(insertions, Insertion(position, guarded(divert, Any[value], arguments), ANYWHERE))
        end
    else
        first = divert.timing == INSTEAD ? Any[QuoteNode(divert.original)] : Any[]
        push!(insertions, Insertion(1, guarded(divert, first, arguments), NOWHERE))
    end
    code.has_fcall = true
    Internals.store_source!(method, Internals.stored_source(method, insert_all!(code, insertions)))
    STATE.diverted[method] = tick!()
    return nothing
end

# Julia does not pass an argument that has no name. In a diverted method its type must tell its value.
function argument_at(slot::Int, method::Method, code::CodeInfo)::Union{SlotNumber, QuoteNode}
    code.slotnames[slot] === Symbol("#unused#") || return SlotNumber(slot)
    type = (Internals.unwrap_unionall(method.sig)::DataType).parameters[slot]
    # Nothing reads it, so for a `Type{<:T}` any such type will do.
    type isa UnionAll && type <: Type && return QuoteNode(type.var.ub)
    type isa DataType || return SlotNumber(slot)
    type.name === Type.body.name && return QuoteNode(type.parameters[1])
    return isdefined(type, :instance) ? QuoteNode(type.instance) : SlotNumber(slot)
end

# What comes before a method is no part of it, so a wait there ends even if the method must stay whole.
function first_own_statement(method::Method)::Int
    haskey(STATE.diverted, method) && DIVERTS[method].timing == BEFORE || return 1
    return length(guarded(DIVERTS[method], Any[], Any[])) + 1
end

# The guard is written out, because the compiler and the loader run in worlds without our functions.
function guarded(divert::Divert, first::Vector{Any}, arguments::Vector{Any})::Vector{Any}
    call = Any[call_of(divert.advice, append!(first, arguments))]
    divert.timing == INSTEAD && push!(call, ReturnNode(Own(12)))
    onward = Own(12 + length(call))
    guard = Any[
        call_of(tuple, pushfirst!(copy(arguments), SlotNumber(1))),
        Expr(:call, QuoteNode(isa), Own(1), QuoteNode(divert.signature)),
        SkipUnless(Own(2), onward),
        Expr(:call, QuoteNode(isa), Own(1), QuoteNode(divert.exempt)),
        Expr(:call, QuoteNode(===), Own(4), false),
        SkipUnless(Own(5), onward),
        Expr(:call, QuoteNode(Internals.CURRENT_SCOPE)),
        Expr(:call, QuoteNode(isa), Own(7), Scope),
        SkipUnless(Own(8), onward),
        foreign_call("rl_may_be_under_token", Bool, Internals.HARMLESS | Internals.NOTHROW),
        SkipUnless(Own(10), onward),
    ]
    return append!(guard, call)
end

function call_of(@nospecialize(f), arguments::Vector{Any})::Expr
    call = Expr(:call, QuoteNode(f))
    append!(call.args, arguments)
    return call
end

# Whether code for `instance` must be compiled with the divert of its method.
function needs_divert(code::CodeInstance, instance::MethodInstance, divert::Divert)::Bool
    typeintersect(instance.specTypes, divert.signature) === Union{} && return false
    instance.specTypes <: divert.exempt && return false
    divert.is_repair && level() != CHECKED || return true
    # Only a program's own code has checks.
    return !is_in_image(code) || may_call_program(instance.specTypes)
end
