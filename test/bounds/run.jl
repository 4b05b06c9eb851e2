# Usage: run.jl PROGRAMS [FIRST_SEED]
#
# Runs batch.jl on that many seeds, in one child process after another. Of four batches, one has
# `--check-bounds=yes` and one has autocancel. Fails if any program differs.

include("../support/child.jl")

const BATCH = 1250

function main(programs, first_seed = 1)
    totals, unfinished = zeros(Int, 5), 0
    batches = Iterators.partition(range(first_seed; length = programs), BATCH)
    for (number, seeds) in enumerate(batches)
        flag = "--check-bounds=$(number % 4 == 0 ? "yes" : "auto")"
        autocancel = "RUSTLOWERING_AUTOCANCEL" => string(Int(number % 4 == 2))
        script = joinpath(@__DIR__, "batch.jl")
        arguments = `$flag $script $(first(seeds)) $(last(seeds))`
        (; ok, output) = run_julia(arguments; env = [autocancel], limit = 1800)
        print("seeds $seeds, $flag, $(join(autocancel, '=')): ", output)
        flush(stdout)
        tally = match(r"^tally: (.*)$"m, output)
        ok && tally !== nothing ? (totals += parse.(Int, split(tally[1]))) : (unfinished += 1)
    end
    compared, differing, changed, calls, throwing = totals
    println("$compared programs compared, $differing differ, $unfinished batches did not finish.")
    println("rust-bounds-checks changed $changed. Of $calls calls, $throwing threw.")
    return differing + unfinished == 0
end

exit(main(parse.(Int, ARGS)...) ? 0 : 1)
