# Loops and whole programs, in a stock Julia and in one with RustLowering, which take turns.
# An argument gives the number of such pairs.

include("support.jl")

const WORKER = joinpath(@__DIR__, "loops", "worker.jl")
const ROUNDS = 7

# Where a process happens to put its code and its heap can change a job's time by a fifth.
const PROCESSES = 9

function ask(worker::Base.Process, name::AbstractString)::Tuple{Float64, Int, String}
    println(worker, name)
    time, bytes, checksum = split(readline(worker))
    return parse(Float64, time), parse(Int, bytes), checksum
end

# For each job, the time and the bytes (columns) in a new stock Julia and a new one of ours (rows).
# The median keeps the cost of collections, which the best time would leave out.
function trial()::Vector{Vector{Pair{String, Matrix{Float64}}}}
    workers = [open(child_julia(`$WORKER $kind`), "r+") for kind in ("stock", "ours")]
    groups = last([[split(readline(worker)) for _ in 1:2] for worker in workers])
    function measure(name)
        samples = interleaved(
            (() -> ask(worker, name)[1] for worker in workers)...;
            rounds = ROUNDS,
        )
        stock, ours = ask.(workers, name)
        stock[3] == ours[3] || error("$name gives another result with RustLowering")
        return String(name) => [median.(samples) [stock[2], ours[2]]]
    end
    results = [measure.(names) for names in groups]
    foreach(close, workers)
    return results
end

# One job's row, from the trial in which its ratio was the median.
function table_row(trials::Vector{Pair{String, Matrix{Float64}}})::Tuple{Float64, Vector{String}}
    ratio((_, figures)) = figures[2, 1] / figures[1, 1]
    name, figures = middle = sort(trials; by = ratio)[end ÷ 2 + 1]
    spread = join(ratio_text.(extrema(ratio, trials)), " to ")
    bytes = Base.format_bytes.(Int.(figures[:, 2]))
    return ratio(middle),
        [name; time_text.(figures[:, 1]); ratio_text(ratio(middle)); spread; bytes]
end

function main(pairs::Int = PROCESSES)::Nothing
    trials = [trial() for _ in 1:pairs]
    header = [
        "case",
        "stock",
        "RustLowering",
        "ratio",
        "range",
        "stock bytes",
        "our bytes",
        "target",
    ]
    for (group, title, target) in ((1, "Six kinds of loop", 0.5), (2, "Programs", 1.02))
        results = [table_row(collect(job)) for job in zip(getindex.(trials, group)...)]
        print_table(
            title,
            header,
            [[cells; target_text(ratio, target)] for (ratio, cells) in results],
        )
        println("\nGeometric mean: ", ratio_text(exp(sum(log ∘ first, results) / length(results))))
    end
    return nothing
end

main(parse.(Int, ARGS)...)
