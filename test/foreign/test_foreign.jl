# Foreign calls under a limit. Each library is first used on a worker thread of a new process.

const STOPS = `$(joinpath(@__DIR__, "all.jl")) interface patterns numbers matrices`

@testset "$arguments" for arguments in (`-O2 $STOPS autocancel`, `-O0 $STOPS pieces`)
    @test passes_in_child(`--threads=2,1 $arguments`; limit = 420)
end
