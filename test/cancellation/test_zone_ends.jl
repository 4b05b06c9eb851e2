# A zone ends before the safepoints that the lowering adds. The checker aborts the child if not.

@test passes_in_child(`$(joinpath(@__DIR__, "zone_ends.jl"))`; limit = 120)
