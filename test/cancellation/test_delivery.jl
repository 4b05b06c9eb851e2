@test passes_in_child(`-t1,1 $(joinpath(@__DIR__, "delivery.jl"))`; limit = 120)
