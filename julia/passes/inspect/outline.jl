# Showing the pipeline.

"""
    PipelineEntry

A line of a [`Pipeline`](@ref). `kind` is `:pass`, `:marker`, or `:adaptor` for one that runs the
deeper entries after it on each function or loop. `state` is `:kept`, `:added` or `:removed`.
"""
struct PipelineEntry
    name::String
    kind::Symbol
    state::Symbol
    depth::Int
end

"""
    Pipeline <: AbstractVector{PipelineEntry}

What [`pipeline`](@ref) returns.
"""
struct Pipeline <: AbstractVector{PipelineEntry}
    entries::Vector{PipelineEntry}
    level::Int
    image::Bool
end

Base.size(passes::Pipeline)::Tuple{Int} = size(passes.entries)
Base.getindex(passes::Pipeline, index::Int)::PipelineEntry = passes.entries[index]

"""
    pipeline(; level = Base.JLOptions().opt_level, image = false) -> Pipeline

The pipeline that Julia builds at an optimisation `level`, for its JIT or for an `image`, after
RustLowering has edited it. It shows with `+` before what is added and `-` before what is removed.
Its names are the positions that [`register_pass`](@ref) takes.
"""
function pipeline(; level::Integer = Base.JLOptions().opt_level, image::Bool = false)::Pipeline
    0 <= level <= 3 || throw(ArgumentError("level must be from 0 to 3, not $level"))
    rows = decode_table(@native rl_jl_outline(level::UInt8, image::Bool))
    entries = map(rows) do (state, depth, kind, name)
        PipelineEntry(name, Symbol(kind), Symbol(state), parse(Int, depth))
    end
    return Pipeline(entries, level, image)
end

function Base.summary(io::IO, passes::Pipeline)::Nothing
    tally(state) = count(entry -> entry.state === state && entry.kind !== :adaptor, passes)
    print(io, "Julia's ", passes.image ? "image" : "JIT", " pipeline at -O", passes.level)
    return print(io, " (", tally(:added), " added, ", tally(:removed), " removed)")
end

Base.show(io::IO, passes::Pipeline)::Nothing = summary(io, passes)

function Base.show(io::IO, ::MIME"text/plain", passes::Pipeline)::Nothing
    summary(io, passes)
    print(io, ":")
    for entry in passes
        mark, color = if entry.state === :added
            '+', :green
        elseif entry.state === :removed
            '-', :red
        else
            ' ', entry.kind === :marker ? :light_black : :normal
        end
        println(io)
        printstyled(
            io,
            mark,
            " ",
            "  "^entry.depth,
            entry.name;
            color,
            bold = entry.kind === :adaptor,
        )
    end
    return nothing
end
