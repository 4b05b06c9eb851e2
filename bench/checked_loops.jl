# Usage: checked_loops.jl [FILE]
#
# Loops with bounds checks: in a stock Julia, with RustLowering, under `--check-bounds=no`, and under
# autocancel. FILE has other loops, in the form of checked_loops/programs.jl. With CANCEL=cancellable
# in the environment, `@cancellable` takes the place of autocancel.
#
# The four Julias stay up side by side and take turns. Where its code and its arrays happen to lie
# changes a loop's time, so each figure is the best over several sets of processes and of arrays.

include("support.jl")
include("checked_loops/chart.jl")

const PROGRAMS = abspath(get(ARGS, 1, joinpath(@__DIR__, "checked_loops", "programs.jl")))
const CANCEL = get(ENV, "CANCEL", "autocancel")
const VARIANTS = ("stock", "ours", "unchecked", CANCEL)
const SIZES = (-1, 0, 1, 2, 3, 4)
const PROCESSES = parse(Int, get(ENV, "PROCESSES", "5"))

function worker(variant::String)::Base.Process
    flags = variant == "unchecked" ? `--check-bounds=no` : ``
    script = joinpath(@__DIR__, "checked_loops", "worker.jl")
    return open(child_julia(`-t1,0 $flags $script $variant $PROGRAMS`), "r+")
end

function ask(process::Base.Process, question::Symbol, loop::Int, size::Int = -1)::Float64
    println(process, question, ' ', loop, ' ', size)
    return parse(Float64, readline(process))
end

"Calls `f` with a Julia for each variant, and with the names of the loops."
function with_workers(f::Function)
    workers = map(worker, VARIANTS)
    result = f(workers, String.(split(last(map(readline, workers)))))
    foreach(process -> close(process.in), workers)
    all(success, workers) || error("a Julia failed")
    return result
end

"The times by variant, loop and size."
function measure(workers::Tuple, names::Vector{String})::Array{Float64, 3}
    return stack(Iterators.product(eachindex(names), SIZES)) do (loop, size)
        jobs = (() -> ask(process, :seconds, loop, size) for process in workers)
        minimum.(interleaved(jobs...; rounds = size < 0 ? 8 : 2))
    end
end

"The names, and by variant and loop whether it is vectorised, and how many instructions it has."
function inspect(workers::Tuple, names::Vector{String})::Tuple
    table(question) = [ask(process, question, i) for process in workers, i in eachindex(names)]
    return names, table(:vector_loops) .> 0, table(:instructions)
end

geometric_mean(ratios::AbstractVector{Float64})::Float64 = exp(sum(log, ratios) / length(ratios))

let
    times, (names, vectorised, sizes) = with_workers() do workers, names
        measure(workers, names), inspect(workers[1:3], names)
    end
    for _ in 2:PROCESSES
        times = min.(times, with_workers(measure))
    end
    stock, ours, unchecked, cancelled = eachrow(times[:, :, 1])
    short = times[2, :, 2:end] ./ times[1, :, 2:end]
    excess = times[2, :, 2:end] .- times[1, :, 2:end]
    growth = sizes[2, :] ./ sizes[1, :]
    rows = map(eachindex(names)) do i
        ratios = (ours[i] / stock[i], ours[i] / unchecked[i], cancelled[i] / ours[i], growth[i])
        brief = join((@sprintf("%.2f", ratio) for ratio in short[i, :]), ' ')
        vectors = join(VARIANTS[1:3][vectorised[:, i]], ", ")
        (names[i], time_text(stock[i]), ratio_text.(ratios)..., brief, vectors)
    end
    header = ["loop", "stock", "ours of stock", "of unchecked", "$CANCEL of ours", "code of stock"]
    print_table("Checked loops", [header; "of stock, sizes 0 to 4"; "vectorised in"], rows)
    summary = [
        ("ours of stock, mean", geometric_mean(ours ./ stock), nothing),
        ("ours of unchecked, mean", geometric_mean(ours ./ unchecked), 1.1),
        ("ours of stock, worst", maximum(ours ./ stock), 1.05),
        ("ours of stock at sizes 0 to 4, mean", geometric_mean(vec(short)), nothing),
        ("ours of stock at sizes 0 to 4, worst", maximum(short), 1.05),
        ("$CANCEL of ours, mean", geometric_mean(cancelled ./ ours), 1.02),
        ("$CANCEL of ours, worst", maximum(cancelled ./ ours), 1.1),
        ("instructions of stock, mean", geometric_mean(growth), nothing),
        ("instructions of stock, worst", maximum(growth), nothing),
    ]
    cells = map(summary) do (what, ratio, target)
        (what, ratio_text(ratio), target === nothing ? "" : target_text(ratio, target))
    end
    print_table("Checked loops in all", ("figure", "ratio", "target"), cells)
    slower = short .> 1.05
    print("\nAt sizes 0 to 4, $(count(slower)) of $(length(short)) are over 1.05x of stock, ")
    println("by at most $(time_text(maximum(excess[slower]; init = 0.0))) a call.")
    if isempty(ARGS)
        chart = bounds_chart(names, ours ./ stock, unchecked ./ stock)
        write(joinpath(dirname(@__DIR__), "docs", "checked_loops.svg"), chart)
    end
    if CANCEL == "autocancel"
        stops = child_numbers(`-t2,0 $(joinpath(@__DIR__, "checked_loops", "stops.jl")) $PROGRAMS`)
        println("The slowest to stop is $(names[argmax(stops)]), in $(time_text(maximum(stops))).")
    end
end
