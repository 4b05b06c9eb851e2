@testset "the grader gives each submission its verdict" begin
    result = run_julia(`-t1,0 $(joinpath(pkgdir(RustLowering), "examples", "grader.jl")) 3`)
    @test result.ok
    rows = eachmatch(r"^(\w+)\.jl +[\d.]+  (.*)$"m, result.output)
    @test Dict(row[1] => row[2] for row in rows) ==
        Dict(
            "counts_one" => "wrong: 5 primes up to 10",
            "huge_sort" => "stopped",
            "out_of_bounds" => "failed: BoundsError",
            "precompiled_package" => "stopped",
            "runaway_recursion" => "stopped",
            "sieve" => "correct",
            "swallows_errors" => "stopped",
            "top_level_loop" => "stopped",
        )
end
