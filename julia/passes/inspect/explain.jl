# `explain`: compiles a function for reflection, and words what the passes report about it
# (src/passes/cancellation/report.rs).

"""
    Finding

How one loop or call can be stopped. `kind` is `:loop` or `:call`. `status` is `:region`, `:polls`,
`:short` or `:unstoppable`. `lines` are in `file`, and `text` says the same in words.
"""
struct Finding
    kind::Symbol
    status::Symbol
    file::String
    lines::UnitRange{Int}
    text::String
end

"""
    Explanation

What [`explain`](@ref) returns. `findings` holds a [`Finding`](@ref) for each loop and call.
"""
struct Explanation
    signature::Type
    findings::Vector{Finding}
end

# One record of the library's report.
struct ReportRecord
    kind::String
    status::String
    detail::String
    origin::String
    file::String
    lines::UnitRange{Int}
    depth::Int
end

"""
    explain(f, argtypes) -> Explanation

Report, with source lines, how `f` can be stopped when it is compiled for `argtypes` under a token,
with autocancel as it is now: which loops poll, which a region covers, and which loops and calls cannot
be stopped and why.
"""
function explain(
    @nospecialize(f),
    @nospecialize(argtypes::Union{Type{<:Tuple}, Tuple}),
)::Explanation
    signature = Internals.signature_type(f, argtypes)
    Base.isdispatchtuple(signature) ||
        throw(ArgumentError("explain needs concrete argument types, not $argtypes"))
    hasmethod(f, Internals.to_tuple_type(argtypes)) ||
        throw(ArgumentError("$f has no method for $argtypes"))
    callees, records = Callees(), report_on(signature)
    calls = filter(record -> record.kind == "call", records)
    findings = Finding[
        finding(record, describe_loop(record)...)
        for record in source_loops(records)
    ]
    append!(
        findings,
        unique(finding(call, describe_call(call, signature, callees)...) for call in calls)
    )
    order(found::Finding) = (found.file, first(found.lines), -last(found.lines))
    return Explanation(signature, sort!(findings; by = order))
end

# The optimiser makes several loops of one: vectorised, unrolled and remainders, which are short.
function source_loops(records::Vector{ReportRecord})::Vector{ReportRecord}
    loops = filter(record -> record.kind == "loop", records)
    polling = filter(is_polling, loops)
    filter!(loop -> !any(other -> is_strip_of(loop, other), polling), loops)
    kept = ReportRecord[]
    rank(loop) = (loop.status == "short", -length(loop.lines), loop.status != "strips")
    for loop in sort!(loops; by = rank)
        any(other -> is_copy(loop, other), kept) || push!(kept, loop)
    end
    return kept
end

is_polling(loop::ReportRecord)::Bool = loop.status in ("strips", "polls")

# rust-bounds-checks runs bounded parts of a loop that polls in copies that do not.
function is_strip_of(loop::ReportRecord, other::ReportRecord)::Bool
    return loop.status ∉ ("strips", "polls", "point", "region", "short") &&
        (loop.file, loop.origin) == (other.file, other.origin) &&
        loop.lines ⊆ other.lines
end

# All that is left of a copy may be one inlined statement of the user's loop. Beside a copy in strips,
# the loop that has kept its bounds checks polls in each iteration.
function is_copy(loop::ReportRecord, other::ReportRecord)::Bool
    is_remnant = isempty(other.origin) && loop.detail == other.detail && !isempty(loop.detail)
    return (loop.depth, loop.file) == (other.depth, other.file) &&
        (loop.origin == other.origin || is_remnant) &&
        loop.lines ⊆ other.lines &&
        (loop.status in (other.status, "short") || (is_polling(loop) && is_polling(other)))
end

function finding(record::ReportRecord, status::Symbol, text::String)::Finding
    # The body of a method with keywords has a name such as `#sort!#23`.
    name = replace(record.detail, r"^#(.+)#\d+$" => s"\1")
    subject = record.kind == "loop" ? "loop" : isempty(name) ? "call" : "call to $name"
    record.status == "dynamic" && (subject = "dynamic call")
    inlined = record.origin in ("", name) ? "" : " inlined from $(record.origin)"
    return Finding(Symbol(record.kind), status, record.file, record.lines, "$subject$inlined $text")
end

function report_on(@nospecialize(signature))::Vector{ReportRecord}
    Transform.prepare(signature)
    start() = @native rl_jl_start_report()
    finish(::String) = @native rl_jl_finish_report()
    return map(compile_between(start, finish, signature)) do row
        ReportRecord(row[1:5]..., parse(Int, row[6]):parse(Int, row[7]), parse(Int, row[8]))
    end
end

function describe_loop(record::ReportRecord)::Tuple{Symbol, String}
    status, blocker = record.status, record.detail
    status == "point" && return (:polls, "checks at its @cancel_check")
    status == "strips" && return (:polls, "polls between strips of iterations")
    status == "polls" && return (:polls, "polls once an iteration")
    status == "short" && return (:short, "is short and bounded, so it has no poll")
    status == "region" && isempty(blocker) && return (:region, "is covered by a region")
    status == "region" && return (:region, "is covered by a region until it comes to $blocker")
    status == "inherited" &&
        !AUTOCANCEL[] &&
        return (:unstoppable, "cannot be stopped, unless a caller's region covers it")
    status == "unreached" &&
        !AUTOCANCEL[] &&
        return (
            :unstoppable,
            "cannot be stopped: no check comes before it, or a side effect lies between",
        )
    AUTOCANCEL[] &&
        return (
            :unstoppable,
            "has no checks: it is in a short update, in Julia's runtime, or promises to end",
        )
    isempty(record.origin) ||
        return (
            :unstoppable,
            "cannot be stopped: it has side effects, and only autocancel gives it checks",
        )
    return (:unstoppable, "cannot be stopped: it has a side effect, $blocker, and no poll")
end

# Which of `NATURES` each function has that has been looked into.
const Callees = Dict{Internals.MethodInstance, Symbol}

function describe_call(record::ReportRecord, @nospecialize(signature), callees::Callees)::Tuple{
    Symbol,
    String,
}
    in_region = endswith(record.status, " in region")
    kind = first(split(record.status))
    waits = "the request is honoured when it returns"
    kind == "dynamic" &&
        AUTOCANCEL[] &&
        return (:polls, "picks a method that gets checks of its own")
    kind == "dynamic" &&
        return (
            :unstoppable,
            "cannot be stopped, unless the method that it picks has checks: $waits",
        )
    kind == "foreign" &&
        in_region &&
        return (:region, "is covered by a region, as @reset_safe asserts")
    kind == "foreign" && return (:unstoppable, "cannot be stopped: it is foreign code, so $waits")
    nature = nature_of_callees(signature, record.detail, callees)
    nature === :inherits && in_region && return (:region, "is covered by a region")
    nature === :checks && return (:polls, "has checks of its own")
    nature === :ends && return (:short, "is known to end, so it has no checks")
    nature === :no_loop && return (:short, "has no loop to check, but may call foreign code")
    nature === :whole && return (:unstoppable, "is an update that must stay whole, so $waits")
    nature === :spared &&
        return (
            :unstoppable,
            "is part of Julia's runtime or tools: only its waits and callbacks stop",
        )
    nature === :native &&
        return (
            :unstoppable,
            "cannot be stopped: only autocancel gives precompiled code checks, so $waits",
        )
    nature === :inherits &&
        return (:unstoppable, "cannot be stopped: no region is open at the call, so $waits")
    return (:unstoppable, "cannot be stopped: it has side effects and no checks, so $waits")
end

# Reflection names a callee but does not bind it, so this takes the worst of that name.
function nature_of_callees(@nospecialize(signature), name::String, callees::Callees)::Symbol
    natures = Symbol[]
    for (code, _) in Internals.code_typed_by_type(signature), statement in code.code
        Meta.isexpr(statement, :invoke) || continue
        target = statement.args[1]
        instance = target isa Internals.CodeInstance ? Internals.instance_of(target) : target
        lstrip(String(instance.def.name), '@') == name &&
            push!(natures, nature_of(instance, target, callees))
    end
    worst = findfirst(in(natures), NATURES)
    return worst === nothing ? :closes : NATURES[worst]
end

const NATURES = (:native, :closes, :spared, :whole, :checks, :inherits, :no_loop, :ends)

function nature_of(instance::Internals.MethodInstance, target, callees::Callees)::Symbol
    haskey(callees, instance) && return callees[instance]
    if AUTOCANCEL[] && target isa Internals.CodeInstance
        return callees[instance] = Transform.reach_of(target)
    end
    is_in_image(target) && return callees[instance] = :native
    Base.isdispatchtuple(instance.specTypes) || return callees[instance] = :closes
    records = report_on(instance.specTypes)
    own = something(findfirst(record -> record.kind == "function", records), 0)
    callees[instance] = own == 0 ? :closes : Symbol(records[own].status)
    if callees[instance] === :inherits
        inner = (
            record.detail
            for record in records
            if record.kind == "call" && startswith(record.status, "direct")
        )
        all(name -> nature_of_callees(instance.specTypes, name, callees) === :inherits, inner) ||
            (callees[instance] = :closes)
    end
    return callees[instance]
end

is_in_image(::Internals.MethodInstance)::Bool = false

function is_in_image(code::Internals.CodeInstance)::Bool
    entry = @atomic code.specptr
    return entry != C_NULL &&
        @ccall(dladdr(entry::Ptr{Cvoid}, zeros(UInt, 4)::Ptr{UInt})::Cint) != 0
end

const STATUS_COLOURS = (region = :green, polls = :cyan, short = :light_black, unstoppable = :yellow)

function Base.show(io::IO, ::MIME"text/plain", explanation::Explanation)::Nothing
    Internals.show_tuple_as_call(io, :function, explanation.signature)
    isempty(explanation.findings) && print(io, " has no loop and no call")
    places = map(place_text, explanation.findings)
    width = maximum(textwidth, places; init = 0)
    for (place, found) in zip(places, explanation.findings)
        printstyled(io, "\n  ", rpad(place, width + 2); color = :light_black)
        printstyled(io, found.text; color = STATUS_COLOURS[found.status])
    end
    return nothing
end

function place_text(found::Finding)::String
    lines = length(found.lines) == 1 ?
        "$(first(found.lines))" :
        "$(first(found.lines))-$(last(found.lines))"
    return "$(basename(found.file)):$lines"
end
