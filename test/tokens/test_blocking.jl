# Each program runs with a single thread, and with several in both pools.

@testset "$program with -t$threads" for program in ("timeouts.jl", "waits.jl"), threads in (
        "1,0",
        "3,1",
    )
    @test passes_in_child(`-t$threads $(joinpath(@__DIR__, program))`)
end
