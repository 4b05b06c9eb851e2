module RustLoweringTestExt

# Autocancel leaves the files of that folder alone, and a set that has overrun must still finish.
include(joinpath(dirname(@__DIR__), "julia", "test_limits.jl"))

end
