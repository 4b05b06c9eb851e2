# Usage: checked_loops.jl [FILE]
#
# Loops with bounds checks: in a stock Julia, with RustLowering, under `--check-bounds=no`, and with
# `@cancellable`. FILE has other loops, in the form of checked_loops/programs.jl.
#
# The four Julias stay up side by side and take turns. Where its code and its arrays happen to lie
# changes a loop's time, so each figure is the best over several sets of processes and of arrays.

include("support.jl")
include("checked_loops/chart.jl")

const PROGRAMS = abspath(get(ARGS, 1, joinpath(@__DIR__, "checked_loops", "programs.jl")))
const VARIANTS = ("stock", "ours", "unchecked", "cancellable")
const SIZES = (-1, 0, 1, 2, 3, 4)
const PROCESSES = parse(Int, get(ENV, "PROCESSES", "5"))

function worker(variant::String)::Base.Process
    flags = variant == "unchecked" ? `--check-bounds=no` : ``
    script = joinpath(@__DIR__, "checked_loops", "worker.jl")
    return open(child_julia(`-t1,0 $flags $script $variant $PROGRAMS`), "r+")
end

function ask(process::Base.Process, loop::Int, size::Int)::Float64
    println(process, loop, ' ', size)
    return parse(Float64, readline(process))
end

"The loops' names, and their times by variant, loop and size."
function measure()::Tuple{Vector{String}, Array{Float64, 3}}
    workers = map(worker, VARIANTS)
    names = split(last(map(readline, workers)))
    times = map(Iterators.product(eachindex(names), SIZES)) do (loop, size)
        jobs = (() -> ask(process, loop, size) for process in workers)
        minimum.(interleaved(jobs...; rounds = size < 0 ? 8 : 2))
    end
    foreach(process -> close(process.in), workers)
    all(success, workers) || error("a Julia failed")
    return names, stack(times)
end

geometric_mean(ratios::AbstractVector{Float64})::Float64 = exp(sum(log, ratios) / length(ratios))

let
    runs = [measure() for _ in 1:PROCESSES]
    names, times = runs[1][1], reduce((a, b) -> min.(a, b), last.(runs))
    stock, ours, unchecked, cancellable = eachrow(times[:, :, 1])
    short = times[2, :, 2:end] ./ times[1, :, 2:end]
    rows = map(eachindex(names)) do i
        ratios = (ours[i] / stock[i], ours[i] / unchecked[i], cancellable[i] / ours[i])
        brief = join((@sprintf("%.2f", ratio) for ratio in short[i, :]), ' ')
        (names[i], time_text(stock[i]), time_text(ours[i]), ratio_text.(ratios)..., brief)
    end
    header = ("loop", "stock", "ours", "of stock", "of unchecked", "@cancellable", "of stock, sizes 0 to 4")
    print_table("Checked loops", header, rows)
    summary = [
        ("ours of stock, mean", geometric_mean(ours ./ stock), nothing),
        ("ours of unchecked, mean", geometric_mean(ours ./ unchecked), 1.1),
        ("ours of stock, worst", maximum(ours ./ stock), 1.05),
        ("ours of stock at sizes 0 to 4, mean", geometric_mean(vec(short)), nothing),
        ("ours of stock at sizes 0 to 4, worst", maximum(short), 1.05),
        ("@cancellable of ours, mean", geometric_mean(cancellable ./ ours), 1.02),
        ("@cancellable of ours, worst", maximum(cancellable ./ ours), 1.1),
    ]
    cells = map(summary) do (what, ratio, target)
        (what, ratio_text(ratio), target === nothing ? "" : target_text(ratio, target))
    end
    print_table("Checked loops in all", ("figure", "ratio", "target"), cells)
    if isempty(ARGS)
        chart = bounds_chart(names, ours ./ stock, unchecked ./ stock)
        write(joinpath(dirname(@__DIR__), "docs", "checked_loops.svg"), chart)
    end
end
