# Usage: run.jl PROGRAMS [FIRST_SEED]
#
# Runs batch.jl on that many seeds, in child processes, so that a crash costs only one batch and the
# JIT's memory stays small. Fails if any program differs.

include("../support/child.jl")

const BATCH = 1000

function main(programs, first_seed = 1)
    totals = zeros(Int, 5)
    unfinished = 0
    for seeds in Iterators.partition(range(first_seed; length = programs), BATCH)
        script = joinpath(@__DIR__, "batch.jl")
        (; ok, output) = run_julia(`$script $(first(seeds)) $(last(seeds))`; limit = 1800)
        print("seeds $seeds: ", output)
        flush(stdout)
        tally = match(r"^tally: (.*)$"m, output)
        if ok && tally !== nothing
            totals += parse.(Int, split(tally[1]))
        else
            unfinished += 1
        end
    end
    compared, differing, licm, reuse, barriers = totals
    println("$compared programs compared, $differing differ, $unfinished batches did not finish.")
    println("Changed by rust-licm: $licm, rust-alloc-reuse: $reuse, rust-loop-barriers: $barriers.")
    return differing + unfinished == 0
end

# fatou-ignore discouraged-function: the status is the script's result
exit(main(parse.(Int, ARGS)...) ? 0 : 1)
