# Usage: batch.jl FIRST LAST [PASS...]
#
# Compiles the program of each seed at -O0 and at -O2, without the named passes, and compares what
# they do. Prints each program that differs, and then the line `tally: PROGRAMS DIFFERING CHANGED...`.
# If no pass is named, every third program gets the loop passes in another order. Four programs
# in five run with each object poisoned when it is given back.

using Random: Xoshiro, shuffle
using RustLowering

const PASSES = ("rust-licm", "rust-alloc-reuse", "rust-loop-barriers")
foreach(RustLowering.disable!, ARGS[3:end])

include("world.jl")

module Generation
    Base.Experimental.@compiler_options optimize = 0 compile = min infer = no
    include("generator.jl")
end

module Reference
    Base.Experimental.@optlevel 0
    using Main: Box, Cell, Entry, Link
    using Main: MAX_COLLECTIONS, NOBODY, WORLD, address, audit!, lacks_barrier
    include("callees.jl")
end

module Optimised
    using Main: Box, Cell, Entry, Link
    using Main: MAX_COLLECTIONS, NOBODY, WORLD, address, audit!, lacks_barrier
    include("callees.jl")
end

const PLACES = [
    "AfterEarlySimplification",
    "AfterEarlyOptimization",
    "BeforeLoopOptimization",
    "AfterLoopOptimization",
    "AfterScalarOptimization",
    "BeforeVectorization",
    "AfterVectorization",
]

# More runs of the loop passes, each with its place. Each pass comes once or twice.
function other_order(seed)
    random = Xoshiro(~seed % UInt)
    passes = shuffle(random, [PASSES..., rand(random, PASSES)])
    return [pass => rand(random, PLACES) for pass in passes]
end

function with_order(work, order)
    names = ["extra-$index" for index in eachindex(order)]
    for (name, (pass, place)) in zip(names, order)
        pipeline = pass == "rust-licm" ? "function(loop-mssa(rust-licm))" : "function($pass)"
        RustLowering.register_pass(name, pipeline; after = place)
    end
    result = work()
    foreach(RustLowering.unregister_pass, names)
    return result
end

changes() = [RustLowering.stats()[pass].changed for pass in PASSES]

function main(seeds)
    differing = 0
    changed = zeros(Int, length(PASSES))
    GC.gc()
    for seed in seeds
        code = Generation.program(seed)
        k = 2 + seed ÷ 3 % 3
        RustLowering.Temporaries.start(seed % 5 != 0)
        expected = outcome(Core.eval(Reference, code), 6, k)
        before = changes()
        order = seed % 3 == 0 && length(ARGS) == 2 ? other_order(seed) : []
        actual = with_order(() -> outcome(Core.eval(Optimised, code), 6, k), order)
        changed .+= changes() .> before
        if actual != expected || !endswith(actual, "faults: 0")
            differing += 1
            println(
                "seed $seed, n = 6, k = $k, also $order:\n$code\n-O0: $expected\n-O2: $actual\n",
            )
            flush(stdout)
        end
    end
    println("tally: ", join([length(seeds); differing; changed], ' '))
    return nothing
end

main(parse(Int, ARGS[1]):parse(Int, ARGS[2]))
