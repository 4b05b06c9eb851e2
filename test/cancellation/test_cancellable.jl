script(name) = joinpath(@__DIR__, name)

@test passes_in_child(`-t2,0 $(script("cancellable.jl"))`)
@test passes_in_child(`-t2,0 $(script("autocancel.jl"))`; env = ["RUSTLOWERING_AUTOCANCEL" => "1"])
