# `make sysimage`: builds the system image at the path given, starts it, and tests the code in it.

using RustLowering, Test
include("../support/Support.jl")
using .Support

const SOURCE = joinpath(@__DIR__, "in_image.jl")
const IMAGE = abspath(only(ARGS))

@time "Building the image" RustLowering.build_sysimage(IMAGE, SOURCE)

@testset "a system image" begin
    result = run_julia(`--sysimage=$IMAGE $(joinpath(@__DIR__, "started_image.jl"))`)
    print(result.output)
    @test result.ok

    # The same source, with Julia's own pass.
    program = """
        using RustLowering
        RustLowering.disable!("rust-licm")
        include(ARGS[1])
        steps = ones(1000)
        InImage.walk(steps)
        print(@allocations InImage.walk(steps))
        """
    @test parse(Int, run_julia(`-e $program $SOURCE`).output) >= 1000
end
