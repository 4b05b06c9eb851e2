"""
    RustLowering

LLVM passes written in Rust, running inside Julia's own JIT. Loading the package installs them.
"""
module RustLowering

using Libdl: Libdl

export CancellationTokenSource, CancellationToken, CancellationRequest, CANCEL_TOKEN
export cancel!, iscancelled, with_timeout
public enable!, disable!, status, stats, opt, verify!, LoweringError
public source_handle

include("library.jl")
include("pipeline.jl")
include("tokens.jl")
include("timeout.jl")

function __init__()::Nothing
    load_library()
    return nothing
end

end
