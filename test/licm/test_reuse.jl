@testset "the six kinds of loop, and what must not change" begin
    @test passes_in_child(`--threads=2 $(joinpath(@__DIR__, "soundness.jl"))`)
end
