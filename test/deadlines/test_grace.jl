@testset "grace with -t$threads" for threads in ("1,1", "3,1")
    @test passes_in_child(`-t$threads $(joinpath(@__DIR__, "grace.jl"))`)
end

@testset "without an interactive thread, the call is refused" begin
    result = run_julia(`-t2,0 -e "using RustLowering; with_timeout(() -> exit(0), 1; grace = 1)"`)
    @test !result.ok && occursin("Start Julia with --threads=2,1", result.output)
end
