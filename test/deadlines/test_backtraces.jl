@testset "backtraces of many stops" begin
    @test passes_in_child(`-t1,0 $(joinpath(@__DIR__, "backtraces.jl"))`)
end
