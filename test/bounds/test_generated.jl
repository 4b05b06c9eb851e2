function batch(seeds, libraries...)
    script = joinpath(@__DIR__, "batch.jl")
    (; ok, output) = run_julia(`$script $(first(seeds)) $(last(seeds)) $libraries`; limit = 600)
    ok || error("the batch did not finish:\n$output")
    programs, differing, changed = parse.(Int, split(match(r"^tally: (.*)$"m, output)[1]))
    return (; programs, differing, changed, output)
end

@testset "generated nests behave as at -O0" begin
    (; programs, differing, changed, output) = batch(1:150)
    differing == 0 || print(stderr, output)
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
    @test batch(1:60, library).differing >= 2
end
