# Timing each pass.

"""
    PassProfile

What [`@pass_profile`](@ref) returns: the expression's `value`, and `passes`, a vector of
`name => PassStats` with the slowest first.
"""
struct PassProfile
    value::Any
    passes::Vector{Pair{String, PassStats}}
end

"""
    pass_profile(f) -> PassProfile

The function form of [`@pass_profile`](@ref).
"""
function pass_profile(@nospecialize(f))::PassProfile
    value, rows = observe(f, @native rl_jl_open_profile())
    passes = Pair{String, PassStats}[row[1] => parse_stats(row[2], row[3], row[4]) for row in rows]
    return PassProfile(value, sort!(passes; by = pass -> -pass.second.seconds))
end

"""
    @pass_profile expr -> PassProfile

Evaluate `expr`, and time each pass, LLVM's and Julia's too, in everything that any thread compiles
meanwhile. A pass's time includes the analyses that it asks for. Code that is already compiled
costs nothing, so profile a first call. `expr` runs in a function of its own.
"""
macro pass_profile(expression)
    return :(pass_profile(() -> $(esc(expression))))
end

total_seconds(profile::PassProfile)::Float64 = sum(
    pass -> pass.second.seconds,
    profile.passes;
    init = 0.0,
)

decimals(number::Float64, digits::Int)::String = Base.Ryu.writefixed(number, digits)

function Base.show(io::IO, profile::PassProfile)::Nothing
    milliseconds = decimals(1000 * total_seconds(profile), 3)
    return print(io, "PassProfile(", length(profile.passes), " passes, ", milliseconds, " ms)")
end

function Base.show(io::IO, ::MIME"text/plain", profile::PassProfile)::Nothing
    isempty(profile.passes) && return print(io, "No pass ran: nothing was compiled")
    total = total_seconds(profile)
    width = maximum(pass -> textwidth(pass.first), profile.passes)
    columns(name, cells...) = rpad(name, width) * join(lpad(cell, 10) for cell in cells)
    room = get(io, :limit, false)::Bool ? max(displaysize(io)[1] - 6, 5) : typemax(Int)
    ours = Set(pass.name for pass in passes())
    printstyled(io, columns("pass", "ms", "share", "runs", "changed"); bold = true)
    # The registered passes are shown even when there is no room for the other quick ones.
    shown = [
        pass
        for (rank, pass) in enumerate(profile.passes)
        if rank <= room - length(ours ∩ first.(profile.passes)) || pass.first in ours
    ]
    for (name, stats) in shown
        share = decimals(100 * stats.seconds / total, 1) * "%"
        line = columns(name, decimals(1000 * stats.seconds, 3), share, stats.runs, stats.changed)
        println(io)
        printstyled(io, line; color = name in ours ? :green : :normal)
    end
    hidden = length(profile.passes) - length(shown)
    hidden > 0 && printstyled(io, "\n⋮ ", hidden, " more"; color = :light_black)
    printstyled(io, "\n", columns("total", decimals(1000 * total, 3)); bold = true)
    return nothing
end
