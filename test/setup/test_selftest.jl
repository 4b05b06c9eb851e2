# `selftest` passes here, tries every pass that is on, and reports a fault.

function selftest_with(settings...)
    output = IOBuffer()
    return withenv(() -> RustLowering.selftest(output), settings...), String(take!(output))
end

@testset "all is well" begin
    has_passed, report = selftest_with()
    has_passed || print(report)
    @test has_passed && endswith(report, "All trials passed.\n") && !contains(report, "FAILED")
    @test contains(report, "Julia $VERSION") && contains(report, Sys.CPU_NAME)
    on = [pass.name for pass in RustLowering.Passes.passes() if pass.state === :on]
    @test filter(name -> !contains(report, "\nok      $name "), on) == []
end

@testset "a library that does not load in the trial" begin
    library = joinpath(mktempdir(), "other.so")
    source = "const char *jl_ver_string(void) { return \"1.13.0\"; }"
    run(pipeline(`cc -shared -fPIC -x c -o $library -`; stdin = IOBuffer(source)))
    has_passed, report = selftest_with("LD_PRELOAD" => library)
    @test !has_passed && contains(report, r"^FAILED  the layouts.*this is Julia 1.13.0"m)
end
