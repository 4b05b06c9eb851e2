script(name) = joinpath(@__DIR__, name)

@test passes_in_child(`-t2,1 -g0 $(script("reach.jl"))`)
@test passes_in_child(`-t2,0 $(script("promises.jl"))`)
@test passes_in_child(`-t2,1 $(script("errors.jl"))`)
@test passes_in_child(`$(script("old_code.jl"))`)
@test passes_in_child(`--depwarn=error $(script("unchanged.jl"))`)
