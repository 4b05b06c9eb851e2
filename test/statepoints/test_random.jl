# Seeded random control flow: compared with LLVM's pass, and run under the copying collector.

include("../conformance/oracle.jl")
include("../../examples/copying_collector/harness.jl")
include("programs.jl")

const SEEDS = parse(Int, get(ENV, "STATEPOINT_SEEDS", "4"))
const SHAPES = ["mem2reg", "mem2reg,instcombine<no-verify-fixpoint>,simplifycfg,gvn,lcssa"]

@testset "seed $seed" for seed in 1:SEEDS
    ir = random_program(seed, 50, SHAPES[mod1(seed, 2)])
    comparison = compare_rewrite(ir)
    @test comparison.faults == []
    @test comparison.is_safe
    @test 0 < comparison.ours <= comparison.theirs

    mktempdir() do folder
        sources = [joinpath(folder, "thrower.cpp"), "-lstdc++"]
        write(sources[1], THROWER)
        expected = run_with_collector(ir; sources, arguments = ["still"])
        moved = run_with_collector(RustLowering.opt(ir, REWRITTEN); sources)
        @test expected.ok && count('\n', expected.output) == 50
        @test occursin(r"^[1-9]\d* collections moved [1-9]\d* objects$", moved.log)
        @test moved.output == expected.output
    end
end
