# `run.jl DELIVERIES SEED`: the storm and the sweep, each in a child process under a time limit.

include("../support/Support.jl")

function passes(arguments; options...)
    result = Support.run_julia(arguments; options...)
    lines = eachline(IOBuffer(result.output))
    foreach(println, Iterators.filter(!contains("detected a stack overflow"), lines))
    result.timed_out && println("julia $arguments timed out")
    return result.ok
end

mktempdir() do folder
    deliveries, seed = parse.(Int, ARGS)
    preloaded = joinpath(folder, "unlocked_phdr.so")
    run(`cc -O1 -shared -fPIC -o $preloaded $(joinpath(@__DIR__, "unlocked_phdr.c"))`)
    storm = `-t4,1 $(joinpath(@__DIR__, "storm.jl")) $deliveries $seed`
    ok = passes(storm; env = ["LD_PRELOAD" => preloaded], limit = 300 + deliveries ÷ 200)
    if Sys.ARCH === :x86_64
        ok &= passes(`-t1,0 $(joinpath(@__DIR__, "sweep.jl"))`; limit = 400)
    end
    # The short form has a sample of this among the tests of the transform.
    every_check = joinpath(dirname(@__DIR__), "transform", "every_check.jl")
    deliveries >= 100_000 && (ok &= passes(`$every_check $seed`; limit = 1800))
    exit(ok ? 0 : 1)
end
