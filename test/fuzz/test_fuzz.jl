function batch(seeds, disabled...)
    script = joinpath(@__DIR__, "batch.jl")
    (; ok, output) = run_julia(`$script $(first(seeds)) $(last(seeds)) $disabled`; limit = 600)
    ok || error("the batch did not finish:\n$output")
    programs, differing, changed... = parse.(Int, split(match(r"^tally: (.*)$"m, output)[1]))
    return (; programs, differing, changed, output)
end

@testset "generated programs behave as at -O0" begin
    (; programs, differing, changed, output) = batch(1:300)
    differing == 0 || print(stderr, output)
    @test (programs, differing) == (300, 0)
    @test all(>(0), changed)
end

@testset "the generator finds the faults of Julia's own LICM" begin
    (; differing, output) = batch(119:162, "rust-licm", "rust-alloc-reuse", "rust-loop-barriers")
    @test differing >= 2
    # A missing barrier, and a wrong value.
    @test occursin(r"^-O2: .* faults: [1-9]"m, output)
    @test occursin(r"^-O2: .* faults: 0"m, output)
end
