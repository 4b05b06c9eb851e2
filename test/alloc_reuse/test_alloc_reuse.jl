@testset "the rules, in IR" check_ir_files(joinpath(@__DIR__, "ir"))

@testset "programs, with each object poisoned when it is given back" begin
    names = split("live_bytes raw_reads across_calls dead_slots other_processor")
    programs = joinpath.(@__DIR__, names .* ".jl")
    script = "foreach(path -> Base.include(Core.eval(Main, :(module Program end)), path), ARGS)"
    env = ["RUSTLOWERING_POISON" => "1"]
    @test passes_in_child(`--threads=3 -e $script $programs`; env)
end

@testset "calls that allocate nothing compile no copy" begin
    script = """
        using RustLowering, LinearAlgebra
        a, c = rand(6, 6), zeros(6, 6)
        product!(c, a) = @noinline mul!(c, a', a')
        function later_bytes(c, a)
            product!(c, a)
            return @allocated foreach(_ -> product!(c, a), 1:100)
        end
        print(later_bytes(c, a))
        """
    @test run_julia(`-e $script`).output == "0"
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
