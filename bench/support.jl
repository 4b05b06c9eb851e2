# What the benchmarks share. Each one starts with `include("support.jl")`.

using Printf: @sprintf

include("../test/support/capture.jl")

"""
    interleaved(measurements...; rounds = 30) -> Vector{Vector{Float64}}

Call each function once a round, and collect the numbers that it returns. One round before these
warms up. The order rotates, so that neither drift nor position favours any of them.
"""
function interleaved(measurements::Function...; rounds::Int = 30)::Vector{Vector{Float64}}
    foreach(measure -> measure(), measurements)
    samples = [Float64[] for _ in measurements]
    for round in 1:rounds, index in circshift(eachindex(samples), round)
        push!(samples[index], measurements[index]())
    end
    return samples
end

"""
    best_times(jobs...; rounds = 30) -> Vector{Float64}

The shortest time of each function, in seconds, over [`interleaved`](@ref) rounds.
"""
function best_times(jobs::Function...; rounds::Int = 30)::Vector{Float64}
    return minimum.(interleaved(map(job -> () -> seconds(job), jobs)...; rounds))
end

@noinline seconds(job::Function)::Float64 = @elapsed Base.donotdelete(job())

"The middle sample, or the upper of the two in the middle."
median(samples::AbstractVector{<:Real})::Real = sort(samples)[end ÷ 2 + 1]

"""
    child_julia(arguments; env = []) -> Cmd

A Julia that can load the package, with the IR verifier off.
"""
function child_julia(arguments::Cmd; env::Vector = [])::Cmd
    julia = joinpath(Sys.BINDIR, Base.julia_exename())
    command = `$julia --startup-file=no --project=$(dirname(@__DIR__)) $arguments`
    return addenv(command, "RUSTLOWERING_VERIFY" => "0", env...)
end

"""
    child_numbers(arguments; env = []) -> Vector{Float64}

The numbers that a child Julia prints, separated by white space.
"""
function child_numbers(arguments::Cmd; env::Vector = [])::Vector{Float64}
    return parse.(Float64, split(read(child_julia(arguments; env), String)))
end

"A ratio as a table cell."
ratio_text(ratio::Real)::String = @sprintf("%.3fx", ratio)

"A time in seconds as a table cell."
function time_text(time::Real)::String
    time < 1.0e-6 && return @sprintf("%.2f ns", time * 1.0e9)
    time < 1.0e-3 && return @sprintf("%.1f us", time * 1.0e6)
    time < 1 && return @sprintf("%.1f ms", time * 1.0e3)
    return @sprintf("%.2f s", time)
end

"The table cell for a ratio that should be at most `target`."
function target_text(ratio::Real, target::Real)::String
    return "$(target)x, $(ratio <= target ? "met" : "missed")"
end

"""
    print_table(title, header, rows)

Print a Markdown table. The header and each row are a tuple or a vector of cells.
"""
function print_table(title::AbstractString, header::Union{Tuple, Vector}, rows::Vector)::Nothing
    println("\n### ", title, "\n")
    for cells in Any[header, fill("---", length(header)), rows...]
        println("| ", join(cells, " | "), " |")
    end
    return nothing
end

"""
    print_ratios(title, rows)

Print a table of times. Each row is `(case, baseline_seconds, our_seconds, target_ratio)`, and the
target may be `nothing`.
"""
function print_ratios(title::AbstractString, rows::Vector)::Nothing
    cells = map(rows) do (case, baseline, ours, target)
        ratio = ours / baseline
        goal = target === nothing ? "" : target_text(ratio, target)
        (case, time_text(baseline), time_text(ours), ratio_text(ratio), goal)
    end
    return print_table(title, ("case", "baseline", "RustLowering", "ratio", "target"), cells)
end

"""
    pass_seconds(arguments; env = []) -> Dict{String,Float64}

The wall time that a child Julia spends in each pass of its pipeline, by LLVM's own timers.
"""
function pass_seconds(arguments::Cmd; env::Vector = [])::Dict{String, Float64}
    report = IOBuffer()
    command = child_julia(arguments; env = [env; "JULIA_LLVM_ARGS" => "-time-passes"])
    run(pipeline(command; stdout = devnull, stderr = report))
    totals = Dict{String, Float64}()
    for row in eachmatch(r"([\d.]+) \( *[\d.]+%\)  (\S+)$"m, String(take!(report)))
        totals[row[2]] = get(totals, row[2], 0.0) + parse(Float64, row[1])
    end
    return totals
end
