include("running.jl")

# Every stopped call is on a worker thread.
@test streams_pass("2,1", true)
@test streams_pass("1,0", false, "locks")
