include("batch.jl")

@testset "generated nests behave as at -O0" begin
    programs, differing, changed = sum(compare, 1:150)
    @test (programs, differing) == (150, 0)
    @test changed > 50
end

@testset "the generator catches a guard that is off by one" begin
    library = joinpath(mktempdir(), "off_by_one.so")
    llvm = readchomp(`$(ENV["LLVM_CONFIG"]) --includedir`)
    ours = joinpath(pkgdir(RustLowering), "include")
    source = joinpath(@__DIR__, "off_by_one.c")
    run(
        `cc -std=c11 -Wall -Wextra -Werror -shared -fPIC -isystem $llvm -I$ours $source -o $library`,
    )
    RustLowering.load_passes(library)
    caught = Iterators.filter(seed -> compare(seed, devnull)[2] == 1, 1:60)
    @test length(collect(Iterators.take(caught, 2))) == 2
end
