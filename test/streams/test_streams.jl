# Once on a single thread, and once under autocancel, where every stopped call is on a worker thread.

mktempdir() do folder
    resolver = joinpath(folder, "slow_resolver.so")
    run(`cc -O1 -shared -fPIC -o $resolver $(joinpath(@__DIR__, "slow_resolver.c")) -ldl`)
    @testset "-t$threads, autocancel $autocancel" for (threads, autocancel) in (
            ("1,0", "0"),
            ("2,1", "1"),
        )
        env = ["LD_PRELOAD" => resolver, "RUSTLOWERING_AUTOCANCEL" => autocancel]
        @test passes_in_child(`-t$threads $(joinpath(@__DIR__, "all.jl"))`; env, limit = 420)
    end
end
