# `make sysimage`: builds the system image at the path given, starts it, and tests the code in it.

using RustLowering, Test
include("../support/Support.jl")
using .Support

const SOURCE = joinpath(@__DIR__, "in_image.jl")
const IMAGE = abspath(only(ARGS))

@time "Building the image" RustLowering.build_sysimage(IMAGE, SOURCE; autocancel = true)

@testset "a system image" begin
    result = run_julia(`--sysimage=$IMAGE $(joinpath(@__DIR__, "started_image.jl"))`)
    print(result.output)
    @test result.ok

    # With Julia's own pass, the same source gives another answer.
    program = """
        using RustLowering
        RustLowering.disable!("rust-licm")
        include(ARGS[1])
        print([item.value for item in InImage.negatives([-1.0, 2.0, -3.0])])
        """
    @test run_julia(`-e $program $SOURCE`).output == "[-3.0, -3.0]"
end
