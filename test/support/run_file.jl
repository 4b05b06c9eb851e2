# `run_file.jl FILE COUNTS` runs one test file, and writes its numbers of passed and failed tests,
# and the seconds of processor time that it and its children took.

using RustLowering
using Test

include("Support.jl")

let (file, counts_path) = ARGS
    empty!(ARGS)
    scope = Module(Symbol(file))
    Core.eval(scope, :(using RustLowering, Test, Main.Support))
    Core.eval(scope, :(include(path) = Base.include($scope, path)))
    # The outer set keeps the file's set from printing a summary or throwing.
    Test.push_testset(Test.DefaultTestSet("RustLowering"))
    results = @testset "$file" begin
        Base.include(scope, joinpath(dirname(@__DIR__), file))
    end
    counts = Test.get_test_counts(results)
    passed = counts.passes + counts.cumulative_passes
    failed = counts.fails + counts.cumulative_fails + counts.errors + counts.cumulative_errors
    ticks = Ref{NTuple{4, Clong}}()
    @ccall times(ticks::Ptr{Cvoid})::Clong
    write(counts_path, "$passed $failed $(sum(ticks[]) ÷ Sys.SC_CLK_TCK)")
    exit(failed == 0 ? 0 : 1)
end
