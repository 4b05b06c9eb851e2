# Programs in a natural style, in stock Julia and with RustLowering, beside versions that preallocate.
# The arguments may choose programs by name, and `--threads=4` runs four copies of each at once.

include("support.jl")
include("temporaries/programs.jl")

const WORKER = joinpath(@__DIR__, "temporaries", "worker.jl")

function ask(worker::IO, number::Int, version::Int, tasks::Int)::Vector{Float64}
    println(worker, number, ' ', version, ' ', tasks)
    return parse.(Float64, split(readline(worker)))
end

geometric_mean(ratios::Vector{Float64})::Float64 = exp(sum(log, ratios) / length(ratios))

function compare(names::Vector{String}, tasks::Int)::Nothing
    stock, ours = (
        open(child_julia(`--threads=$tasks $WORKER $extra`), "r+")
        for extra in (``, `ours`)
    )
    rows, times, limits, sizes = [], Float64[], Float64[], Float64[]
    for (number, (name, natural, by_hand, arguments)) in enumerate(PROGRAMS)
        isempty(names) || name in names || continue
        natural(arguments...) ≈ by_hand(arguments...) || error("the versions of $name differ")
        cases = ((stock, 1), (ours, 1), (stock, 2))
        timers = map(case -> () -> ask(case[1], number, case[2], tasks)[1], cases)
        before, after, limit = minimum.(interleaved(timers...; rounds = 6))
        all_bytes, our_bytes = (ask(worker, number, 1, tasks)[2] for worker in (stock, ours))
        push!(times, after / before)
        push!(limits, limit / before)
        # A floor keeps one program from making the mean as small as it likes.
        push!(sizes, max(our_bytes / all_bytes, 0.001))
        ratios = ratio_text.(last.((times, limits, sizes)))
        push!(rows, (name, time_text(before), ratios...))
    end
    time, limit, size = geometric_mean.((times, limits, sizes))
    push!(rows, ("geometric mean", "", ratio_text.((time, limit, size))...))
    push!(rows, ("target", "", target_text(time, 0.5), "", target_text(size, 0.1)))
    header = ("program", "stock", "our time", "time by hand", "our bytes")
    print_table("Temporaries, in $tasks tasks", header, rows)
    return foreach(close, (stock, ours))
end

let names = filter(!startswith("--"), ARGS)
    for tasks in ("--threads=4" in ARGS ? [4] : isempty(ARGS) ? [1, 4] : [1])
        compare(names, tasks)
    end
end
