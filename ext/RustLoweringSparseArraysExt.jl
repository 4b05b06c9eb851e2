module RustLoweringSparseArraysExt

include(joinpath(dirname(@__DIR__), "julia", "repairs", "sparse.jl"))

end
