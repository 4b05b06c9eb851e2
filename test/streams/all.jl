# `all.jl [PART...]`

include("common.jl")

const PARTS = ["reads", "writes", "sockets", "processes", "file_watching", "locks", "distributed"]

@testset "streams" verbose = true begin
    @testset "$part" for part in (isempty(ARGS) ? PARTS : ARGS)
        include("$part.jl")
    end
end
