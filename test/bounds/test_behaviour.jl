include("behaviour.jl")

@testset "--check-bounds=yes" begin
    @test passes_in_child(`--check-bounds=yes $(joinpath(@__DIR__, "behaviour.jl"))`; limit = 600)
end

@testset "a copy that polls" begin
    @test passes_in_child(`-t2,0 $(joinpath(@__DIR__, "polls.jl"))`)
end

@testset "a package's image has the copy" begin
    folder = mktempdir()
    write(
        joinpath(folder, "Shifter.jl"),
        """
        module Shifter
        using RustLowering
        shift!(to, from, n) = for i in n:-1:2; to[i] = from[i - 1] + 1; end
        precompile(shift!, (Vector{Int}, Vector{Int}, Int))
        end
        """,
    )
    depot = joinpath(folder, "depot")
    env = [
        "JULIA_LOAD_PATH" => "@:@stdlib:$folder",
        "JULIA_DEPOT_PATH" => join([depot; DEPOT_PATH], ':'),
    ]
    use = """
        using Shifter, Test
        to = zeros(Int, 99)
        Shifter.shift!(to, collect(1:99), 99)
        @test to == [0; 2:99]
        @test_throws BoundsError Shifter.shift!(to, [1], 99)"""
    trace = joinpath(folder, "compiled.txt")
    @test passes_in_child(`--trace-compile=$trace -e $use`; env)
    @test !contains(read(trace, String), "Shifter.shift!")
    images = [joinpath(at, name) for (at, _, names) in walkdir(depot) for name in names]
    image = only(filter(contains(r"Shifter[^/]*\.so$"), images))
    # Stock Julia leaves this loop scalar.
    Sys.ARCH === :x86_64 &&
        @test contains(read(`$(llvm_tool("llvm-objdump")) -d $image`, String), r"p(add|sub)q")
end
