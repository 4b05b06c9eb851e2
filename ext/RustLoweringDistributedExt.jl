module RustLoweringDistributedExt

include(joinpath(dirname(@__DIR__), "julia", "repairs", "distributed.jl"))

end
