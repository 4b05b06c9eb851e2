Base.include(@__MODULE__, joinpath(@__DIR__, "..", "julia", "RustLowering.jl"))
