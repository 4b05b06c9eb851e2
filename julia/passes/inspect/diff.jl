# Showing what a pass did.

"""
    PassChange

One run of a pass that changed the IR. `place` counts the pass's places in the pipeline, `unit` is
the function, and `hunks` is a unified diff.
"""
struct PassChange
    place::Int
    unit::String
    hunks::String
end

"""
    PassDiff

What [`@pass_diff`](@ref) returns: the `pass`, its number of `runs`, and its `changes`.
"""
struct PassDiff
    pass::String
    runs::Int
    changes::Vector{PassChange}
end

"""
    pass_diff(pass, f, types; raw = false) -> PassDiff

The function form of [`@pass_diff`](@ref).
"""
function pass_diff(
    pass::AbstractString,
    @nospecialize(f),
    @nospecialize(types::Union{Tuple, Type{<:Tuple}});
    raw::Bool = false,
)::PassDiff
    runs = observe_compilation(f, types) do method::String
        return @native rl_jl_open_diff(method::Bytes, pass::Bytes, raw::Bool)
    end
    changes = [
        PassChange(parse(Int, place), unit, hunks)
        for (place, unit, hunks) in runs
        if hunks != ""
    ]
    return PassDiff(pass, length(runs), changes)
end

"""
    @pass_diff "name" f(x) -> PassDiff
    @pass_diff "name" raw=true f(x)

Show what a pass does to the IR of a call, as a diff for each run that changes it. The pass may be
ours, a registered one, Julia's or LLVM's. As with `@code_llvm`, the arguments are evaluated, the
call is not made, and metadata is left out unless `raw` is set.
"""
macro pass_diff(pass, arguments...)
    return call_with_signature(pass_diff, (pass, arguments...))
end

function Base.show(io::IO, diff::PassDiff)::Nothing
    changes, runs = plural(length(diff.changes), "change"), plural(diff.runs, "run")
    return print(io, "PassDiff(", repr(diff.pass), ", ", changes, " in ", runs, ")")
end

function Base.show(io::IO, ::MIME"text/plain", diff::PassDiff)::Nothing
    diff.runs == 0 && return print(io, diff.pass, " did not run on this code")
    isempty(diff.changes) &&
        return print(io, diff.pass, " changed nothing in ", plural(diff.runs, "run"))
    print(
        io,
        diff.pass,
        " changed the IR in ",
        length(diff.changes),
        " of ",
        plural(diff.runs, "run"),
        ":",
    )
    for change in diff.changes
        println(io)
        printstyled(
            io,
            "--- ",
            change.unit,
            " before ",
            diff.pass,
            " (place ",
            change.place,
            ")\n";
            bold = true,
        )
        printstyled(io, "+++ ", change.unit, " after"; bold = true)
        for line in eachsplit(chomp(change.hunks), '\n')
            color = line[1] == '+' ?
                :green :
                line[1] == '-' ? :red : line[1] == '@' ? :cyan : :normal
            println(io)
            printstyled(io, line; color)
        end
    end
    return nothing
end
