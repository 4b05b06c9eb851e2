# Switching passes on and off, their statistics, and running pipelines on IR text.

"""
    enable!(name)

Put the pass `name` into Julia's pipeline, for code that is compiled from now on.
"""
function enable!(name::AbstractString)::Nothing
    name == "rust-autocancel" && autocancel!(true)
    @native rl_jl_set_enabled(name::Bytes, true::Bool)
    return nothing
end

"""
    disable!(name)

Take the pass `name` out of Julia's pipeline, for code that is compiled from now on. A pass of
Julia's that it replaced runs again.
"""
function disable!(name::AbstractString)::Nothing
    name == "rust-autocancel" && autocancel!(false)
    @native rl_jl_set_enabled(name::Bytes, false::Bool)
    return nothing
end

"""
    verify!(on) -> Bool

Run LLVM's verifier after each of RustLowering's and the registered passes,
and name the pass that broke the IR.
`RUSTLOWERING_VERIFY=1` switches this on from the start. Returns the previous setting.
"""
function verify!(on::Bool)::Bool
    require_library()
    return @ccall LIBRARY.rustlowering_set_verify(on::Bool)::Bool
end

"""
    opt(ir, pipeline) -> String

Run an LLVM pipeline string on IR text, as `opt -S -passes=pipeline` does. The pipeline may name
RustLowering's passes, LLVM's and Julia's. Throws a [`LoweringError`](@ref) that names the place if
the IR does not parse or verify, or if a pass is unknown.

```julia
RustLowering.opt(ir, "function(loop(rust-licm))")
```
"""
opt(ir::AbstractString, pipeline::AbstractString)::String = @native rl_jl_opt(
    ir::Bytes,
    pipeline::Bytes,
)

"""
    PassStats

How often a pass ran (`runs`), how often it changed the IR (`changed`), and its time (`seconds`).
"""
struct PassStats
    runs::Int
    changed::Int
    seconds::Float64
end

function Base.show(io::IO, stats::PassStats)::Nothing
    return print(
        io,
        "PassStats(runs=$(stats.runs), changed=$(stats.changed), seconds=$(stats.seconds))",
    )
end

parse_stats(
    runs::AbstractString,
    changed::AbstractString,
    nanoseconds::AbstractString,
)::PassStats = PassStats(parse(Int, runs), parse(Int, changed), parse(Int, nanoseconds) / 1.0e9)

# `state` is :on, :off, or :stage for a pass that another one places.
struct PassInfo
    name::String
    state::Symbol
    stats::PassStats
    description::String
end

function passes()::Vector{PassInfo}
    LOADED[] || return PassInfo[]
    return map(split(@native(rl_jl_passes()), '\n'; keepempty = false)) do line
        name, state, runs, changed, nanoseconds, description = split(line, '\t'; limit = 6)
        PassInfo(name, Symbol(state), parse_stats(runs, changed, nanoseconds), description)
    end
end

"""
    stats() -> Dict{String,PassStats}

The totals of each pass since the package was loaded, in the JIT and in [`opt`](@ref).
"""
stats()::Dict{String, PassStats} = Dict(pass.name => pass.stats for pass in passes())

versions()::String = "RustLowering $(pkgversion(@__MODULE__)) on Julia $VERSION, LLVM $(Base.libllvm_version)"

"""
    status([io])

Print the versions in use, whether the JIT hook is installed, and which passes are active.
"""
function status(io::IO = stdout)::Nothing
    println(io, versions())
    reason = INACTIVE_REASON[]
    reason === nothing || return println(io, "Inactive: ", reason)
    listed = filter(pass -> pass.state !== :stage, passes())
    width = maximum(pass -> textwidth(pass.name), listed; init = 0)
    for pass in listed
        printstyled(
            io,
            "  ",
            rpad(pass.state, 4);
            color = pass.state === :on ? :green : :light_black,
        )
        println(io, rpad(pass.name, width + 2), pass.description)
    end
    obstacle = signal_obstacle()
    obstacle === nothing ||
        println(io, "Cancellation is noticed only where it is polled: ", obstacle)
    return nothing
end
