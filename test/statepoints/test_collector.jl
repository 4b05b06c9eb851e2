# The list and tree programs of the example, under a collector that moves everything.

const EXAMPLE = joinpath(pkgdir(RustLowering), "examples", "copying_collector")
include(joinpath(EXAMPLE, "harness.jl"))

@testset "$name" for (name, answer) in ANSWERS
    ir = read(joinpath(EXAMPLE, name), String)
    relocated = run_with_collector(RustLowering.opt(ir, REWRITTEN))
    @test relocated.ok
    @test relocated.output == "$answer\n"
    @test parse(Int, match(r"moved (\d+)", relocated.log)[1]) > 40_000

    # The same code is right if nothing moves, so it is the moving that breaks it.
    unrelocated = RustLowering.opt(ir, UNRELOCATED)
    @test run_with_collector(unrelocated; arguments = ["still"]).output == "$answer\n"
    @test run_with_collector(unrelocated).output != "$answer\n"
end
