# A sample of what `make stress` runs.

@test passes_in_child(`$(joinpath(@__DIR__, "every_check.jl")) 1 24`)
