# `make api`: writes api.md from the docstrings of the public names.
module Api

using RustLowering

const PAGE = joinpath(@__DIR__, "api.md")

const SECTIONS = [
    "Limits" => :Limits,
    "Tokens and requests" => :Tokens,
    "Checks" => :Checks,
    "Foreign calls" => :Foreign,
    "Passes" => :Passes,
    "The library" => :Library,
    "Checking an installation" => :SelfTest,
]

public_names()::Vector{Symbol} = setdiff(names(RustLowering), [:RustLowering, :main])

# The part of the package that `home` is, or lies in.
part_of(home::Module)::Symbol = parentmodule(home) === RustLowering ?
    nameof(home) :
    part_of(parentmodule(home))

function modules_under(top::Module)::Vector{Module}
    values = [getglobal(top, name) for name in names(top; all = true) if isdefined(top, name)]
    inner = filter(
        value -> value isa Module && value !== top && parentmodule(value) === top,
        values,
    )
    return reduce(vcat, modules_under.(inner); init = [top])
end

# Each docstring of a public name or of a method that we add to Base, as (part, name, text).
function docstrings()::Vector{Tuple{Symbol, Symbol, String}}
    found = Tuple{Symbol, Symbol, String}[]
    for home in modules_under(RustLowering)[2:end], (binding, docs) in Base.Docs.meta(home)
        binding.var in public_names() || binding.mod === Base || continue
        texts = [join(docs.docs[signature].text) for signature in docs.order]
        push!(found, (part_of(home), binding.var, join(texts, '\n')))
    end
    return sort!(found; by = entry -> lowercase(lstrip(string(entry[2]), '@')) * string(entry[2]))
end

# As GitHub makes it from a heading.
anchor(heading::AbstractString)::String = replace(lowercase(heading), ' ' => '-', r"[^\w -]" => "")

# A macro and a function may have one name, and need two anchors.
heading(name::AbstractString)::String = startswith(name, '@') ? "macro `$name`" : "`$name`"

function link(reference::AbstractString)::String
    name = match(r"`(.*)`", reference)[1]
    return Symbol(name) in public_names() ? "[`$name`](#$(anchor(heading(name))))" : "`$name`"
end

function page()::String
    io, entries = IOBuffer(), docstrings()
    println(io, "# API reference\n\n`make api` writes this page from the docstrings.")
    println(io, "A name that is marked *public* is not exported: write `RustLowering.name`.")
    for (title, section) in SECTIONS
        println(io, "\n## ", title)
        for (part, name, text) in entries
            part === section || continue
            println(io, "\n### ", heading(string(name)), "\n")
            name in public_names() &&
                !Base.isexported(RustLowering, name) &&
                println(io, "*public*\n")
            text = replace(
                text,
                r"\[`[^`]+`\]\(@ref\)" => link,
                r"^```julia$"m => "```julia fragment",
            )
            println(io, rstrip(text))
        end
    end
    return String(take!(io))
end

abspath(PROGRAM_FILE) == (@__FILE__) && write(PAGE, page())

end
