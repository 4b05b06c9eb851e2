include("running.jl")

@test streams_pass("1,0", false)
