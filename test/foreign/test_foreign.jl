# Foreign calls under a limit, each in a new process.

@testset "$script $arguments" for (script, arguments) in (
        ("interface.jl", ``),
        ("interface.jl", `autocancel`),
        ("numbers.jl", ``),
        ("numbers.jl", `autocancel`),
        ("matrices.jl", ``),
        ("matrices.jl", `autocancel only_stops`),
    )
    @test passes_in_child(`--threads=2,1 $(joinpath(@__DIR__, script)) $arguments`)
end
