# `all.jl [autocancel] PART...`

include("common.jl")

@testset "foreign calls" verbose = true begin
    @testset "$part" for part in setdiff(ARGS, ["autocancel"])
        include("$part.jl")
    end
end
