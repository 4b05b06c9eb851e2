# A few of Julia's own test files. `make julia-tests` runs many more.

include("suite.jl")

@testset "$name, $mode" for name in ("exceptions", "simdloop", "scopedvalues"), mode in MODES
    result = run_julia_tests(name, mode)
    isempty(result.failures) || println(stderr, result.output)
    @test result.passed > 0
    @test our_failures(name, result) == []
end
