# The short form of `make stress`.

@test passes_in_child(`-t4,1 $(joinpath(@__DIR__, "storm.jl")) 20000 1`; limit = 400)

if Sys.islinux() && Sys.ARCH === :x86_64
    @test passes_in_child(`-t1,0 $(joinpath(@__DIR__, "sweep.jl"))`; limit = 400)
end
