@testset "grace with $options" for options in (`-t1,1 -O0`, `-t3,1 -O2`)
    result = run_julia(`$options $(joinpath(@__DIR__, "grace.jl"))`)
    result.exitcode == 7 || print(result.output)
    @test result.exitcode == 7 && endswith(result.output, "finalizers ran alone\n")
end

@testset "the world stays stopped" begin
    result = run_julia(`-t2,1 $(joinpath(@__DIR__, "stopped_world.jl"))`)
    result.ok || print(result.output)
    @test result.ok && endswith(result.output, "finalizers ran\n")
end

@testset "without an interactive thread, the call is refused" begin
    result = run_julia(`-t2,0 -e "using RustLowering; with_timeout(() -> exit(0), 1; grace = 1)"`)
    @test !result.ok && occursin("Start Julia with --threads=2,1", result.output)
end
