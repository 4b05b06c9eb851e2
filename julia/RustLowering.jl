"""
    RustLowering

LLVM passes written in Rust, running inside Julia's own JIT. Loading the package installs them.
"""
module RustLowering

using Libdl: Libdl

public enable!, disable!, status, stats, opt, verify!, LoweringError

include("library.jl")
include("pipeline.jl")

function __init__()::Nothing
    load_library()
    return nothing
end

end
