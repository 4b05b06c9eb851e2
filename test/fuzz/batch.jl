# Usage: batch.jl FIRST LAST [PASS...]
#
# Compiles the program of each seed at -O0 and at -O2, without the named passes, and compares what
# they do. Prints each program that differs, and then the line `tally: PROGRAMS DIFFERING CHANGED...`.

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

changes() = [RustLowering.stats()[pass].changed for pass in PASSES]

function main(seeds)
    differing = 0
    changed = zeros(Int, length(PASSES))
    GC.gc()
    for seed in seeds
        code = Generation.program(seed)
        k = 2 + seed % 3
        expected = outcome(Core.eval(Reference, code), 6, k)
        before = changes()
        actual = outcome(Core.eval(Optimised, code), 6, k)
        changed .+= changes() .> before
        if actual != expected || !endswith(actual, "faults: 0")
            differing += 1
            println("seed $seed, n = 6, k = $k:\n$code\n-O0: $expected\n-O2: $actual\n")
            flush(stdout)
        end
    end
    println("tally: ", join([length(seeds); differing; changed], ' '))
    return nothing
end

main(parse(Int, ARGS[1]):parse(Int, ARGS[2]))
