module RustLoweringTestExt

include(joinpath(dirname(@__DIR__), "julia", "limits", "test_sets.jl"))

end
