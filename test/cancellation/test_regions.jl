script(name) = joinpath(@__DIR__, name)

@test passes_in_child(`-t1,0 $(script("regions.jl"))`)
@test passes_in_child(`-t1,1 $(script("parking.jl"))`)
@test passes_in_child(`-t2,1 $(script("pool.jl"))`)
@testset "-O$level" for level in (0, 1, 3)
    @test passes_in_child(`-O$level --pkgimages=existing $(script("levels.jl"))`)
end
