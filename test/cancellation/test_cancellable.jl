script(name) = joinpath(@__DIR__, name)

@testset "$name" for name in ("cancellable.jl", "strips.jl", "safe_places.jl", "explain.jl")
    @test passes_in_child(`-t2,0 $(script(name))`)
end
@test passes_in_child(`-t2,0 $(script("autocancel.jl"))`; env = ["RUSTLOWERING_AUTOCANCEL" => "1"])
