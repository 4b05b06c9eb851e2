module RustLoweringDistributedExt

include(joinpath(dirname(@__DIR__), "julia", "repairs", "distributed.jl"))
include(joinpath(dirname(@__DIR__), "julia", "remote", "RemoteTokens.jl"))

end
