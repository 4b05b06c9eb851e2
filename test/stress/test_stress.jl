# The short form of `make stress`.

@test passes_in_child(`$(joinpath(@__DIR__, "run.jl")) 20000 1`; limit = 850)
