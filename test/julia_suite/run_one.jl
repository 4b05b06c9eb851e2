# `run_one.jl FILE REPORT` runs one of Julia's own test files much as Julia's test driver does. The
# report has the number of passed tests, and then a line for each failure, with its place. The
# caller has defined `around(f)`, which calls `f`.

using Random
using Test

let (path, report) = ARGS
    empty!(ARGS)
    cd(mktempdir())
    Test.TESTSET_PRINT_ENABLE[] = false
    scope = @eval Main module JuliaTests
    using Random, Test
    end
    Test.push_testset(Test.DefaultTestSet("Julia"))
    results = @testset "$(basename(path))" begin
        Random.seed!(1)
        around(() -> Base.include(scope, path))
    end
    counts = Test.get_test_counts(results)
    open(report, "w") do io
        println(io, counts.passes + counts.cumulative_passes)
        for failure in Test.filter_errors(results)
            println(io, failure.source)
            println(stderr, failure)
        end
    end
end
