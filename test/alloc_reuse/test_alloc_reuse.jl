@testset "$name" for name in ("raw_reads.jl", "live_bytes.jl")
    @test passes_in_child(`$(joinpath(@__DIR__, name))`)
end

@testset "a loop that no longer allocates lets other threads collect" begin
    (; ok, output) = run_julia(
        `--threads=3,1 $(joinpath(@__DIR__, "endless_loops.jl"))`;
        limit = 90,
    )
    @test ok
    @test split(strip(output), '\n') ==
        ["scratch_vector reuses", "carried reuses", "returned_at_last reuses", "collected"]
end
