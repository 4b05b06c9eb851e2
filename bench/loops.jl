# Loops and whole programs, in a stock Julia and in one with RustLowering, which take turns.

include("support.jl")

const WORKER = joinpath(@__DIR__, "loops", "worker.jl")
const ROUNDS = 21

function ask(worker::Base.Process, name::AbstractString)::Tuple{Float64, Int, String}
    println(worker, name)
    time, bytes, checksum = split(readline(worker))
    return parse(Float64, time), parse(Int, bytes), checksum
end

# The median keeps the cost of collections, which the best time would leave out.
function compare(workers::Vector, name::AbstractString)::Tuple{Float64, Vector{String}}
    samples = interleaved((() -> ask(worker, name)[1] for worker in workers)...; rounds = ROUNDS)
    stock, ours = ask.(workers, name)
    stock[3] == ours[3] || error("$name gives another result with RustLowering")
    times = median.(samples)
    ratio = times[2] / times[1]
    bytes = Base.format_bytes.([stock[2], ours[2]])
    return ratio, [name; time_text.(times); ratio_text(ratio); bytes]
end

function main()::Nothing
    workers = [open(child_julia(`$WORKER $kind`), "r+") for kind in ("stock", "ours")]
    groups = last([[split(readline(worker)) for _ in 1:2] for worker in workers])
    header = ["case", "stock", "RustLowering", "ratio", "stock bytes", "our bytes", "target"]
    for (title, names, target) in zip(("Six kinds of loop", "Programs"), groups, (0.5, 1.02))
        results = [compare(workers, name) for name in names]
        print_table(
            title,
            header,
            [[cells; target_text(ratio, target)] for (ratio, cells) in results],
        )
        println("\nGeometric mean: ", ratio_text(exp(sum(log ∘ first, results) / length(results))))
    end
    foreach(close, workers)
    return nothing
end

main()
