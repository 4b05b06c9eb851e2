# The macro for one test set with a time limit. test_sets.jl has the rest, and is loaded with Test.

"""
    @timed_testset seconds arguments...

`@testset arguments...` with a time limit; needs `using Test`. A set that overruns is recorded as an
error with the backtrace of where it was, and the sets after it run. This turns
[`autocancel!`](@ref) on, so that any Julia code in it can be stopped.

```julia
@timed_testset 60 "solver" begin
    @test solve(problem) ≈ answer
end
```
"""
macro timed_testset(seconds, arguments...)
    extension = Base.get_extension(parentmodule(Limits), :RustLoweringTestExt)
    extension === nothing && throw(ArgumentError("@timed_testset needs `using Test`"))
    return esc(invokelatest(extension.expand_timed_testset, __source__, seconds, arguments))
end
