# Showing what passes say about the code.

"""
    Remark

What a `pass` said about some code. `kind` is `:passed`, `:missed` or `:analysis`, and `name` is the
pass's own word for the case. `frames` holds the source line and each call that it was inlined
through, innermost first.
"""
struct Remark
    pass::String
    kind::Symbol
    name::String
    message::String
    frames::Vector{StackTraces.StackFrame}
end

"""
    Remarks <: AbstractVector{Remark}

What [`@pass_remarks`](@ref) returns.
"""
struct Remarks <: AbstractVector{Remark}
    remarks::Vector{Remark}
end

Base.size(remarks::Remarks)::Tuple{Int} = size(remarks.remarks)
Base.getindex(remarks::Remarks, index::Int)::Remark = remarks.remarks[index]

"""
    pass_remarks([pass,] f, types) -> Remarks

The function form of [`@pass_remarks`](@ref).
"""
function pass_remarks(
    pass::AbstractString,
    @nospecialize(f),
    @nospecialize(types::Union{Tuple, Type{<:Tuple}}),
)::Remarks
    rows = observe_compilation(f, types) do method::String
        return @native rl_jl_open_remarks(method::Bytes, pass::Bytes)
    end
    return Remarks(map(parse_remark, unique(rows)))
end

pass_remarks(
    @nospecialize(f),
    @nospecialize(types::Union{Tuple, Type{<:Tuple}}),
)::Remarks = pass_remarks("", f, types)

function parse_remark(row::Row)::Remark
    frames = [
        StackTraces.StackFrame(Symbol(name), Symbol(file), parse(Int, line))
        for (name, file, line) in Iterators.partition(row[5:end], 3)
    ]
    return Remark(row[1], Symbol(row[2]), row[3], row[4], frames)
end

"""
    @pass_remarks f(x) -> Remarks
    @pass_remarks "name" f(x)

Show the optimisations that the passes, or one pass, made and missed in a call, each with its line
of Julia source. As with `@code_llvm`, the arguments are evaluated and the call is not made.

```julia
@pass_remarks "loop-vectorize" sum(rand(100))
```
"""
macro pass_remarks(arguments...)
    return call_with_signature(pass_remarks, arguments)
end

function Base.show(io::IO, remark::Remark)::Nothing
    print(io, "Remark(", repr(remark.pass), ", ", repr(remark.kind), ", ", repr(remark.message))
    isempty(remark.frames) ||
        print(io, " at ", remark.frames[end].file, ":", remark.frames[end].line)
    return print(io, ")")
end

function Base.show(io::IO, ::MIME"text/plain", remark::Remark)::Nothing
    color = remark.kind === :passed ?
        :green :
        remark.kind === :missed ? Internals.warn_color() : Internals.info_color()
    printstyled(io, remark.kind; color, bold = true)
    print(io, " ", remark.pass, ": ", strip(remark.message))
    for frame in remark.frames
        place = "$(contractuser(string(frame.file))):$(frame.line)"
        printstyled(io, "\n  @ ", lstrip("$(frame.func) $place"); color = :light_black)
    end
    return nothing
end

function Base.show(io::IO, mime::MIME"text/plain", remarks::Remarks)::Nothing
    print(io, plural(length(remarks), "remark"), isempty(remarks) ? "" : ":")
    for remark in remarks
        println(io)
        show(io, mime, remark)
    end
    return nothing
end
