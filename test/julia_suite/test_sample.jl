# A few of Julia's own test files. `make julia-tests` runs many more.

include("suite.jl")

@testset "$name, $mode" for name in ("exceptions", "simdloop", "scopedvalues"), mode in MODES
    result = run_julia_tests(name, mode)
    ours = our_failures(name, mode, result)
    isempty(ours) || println(stderr, result.output)
    @test result.passed > 0
    @test ours == []
end
