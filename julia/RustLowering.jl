"""
    RustLowering

LLVM passes written in Rust, running inside Julia's own JIT. Loading the package installs them.
"""
module RustLowering

using Libdl: Libdl

export CancellationTokenSource, CancellationToken, CancellationRequest, CANCEL_TOKEN
export cancel!, iscancelled, with_timeout, interruptible, @timed_testset
export @cancel_check, @cancellable, @reset_safe, preempt!
public autocancel!, explain
export @pass_diff, @pass_profile, @pass_remarks
public register_pass, unregister_pass, load_passes, pipeline, pass_diff, pass_profile, pass_remarks
public build_sysimage
public enable!, disable!, status, stats, opt, verify!, LoweringError
public statepoints, Statepoint, Relocate
public source_handle

include("library.jl")
include("collections.jl")
include("pipeline.jl")
include("extending.jl")
include("inspect/sessions.jl")
include("inspect/copies.jl")
include("inspect/outline.jl")
include("inspect/diff.jl")
include("inspect/profile.jl")
include("inspect/remarks.jl")
include("rlopt.jl")
include("statepoints.jl")
include("sysimage.jl")
include("tokens.jl")
include("blocking_watch.jl")
include("timeout.jl")
include("blocking.jl")
include("blocking_plain.jl")
include("audit.jl")
include("audit_frames.jl")
include("audit_base.jl")
include("audit_thunks.jl")
include("audit_places.jl")
include("audit_handlers.jl")
include("interrupt.jl")
include("markers.jl")
include("points.jl")
include("cancellable.jl")
include("reset_safe.jl")
include("autocancel.jl")
include("explain.jl")
include("tokens_precompile.jl")

function __init__()::Nothing
    load_library()
    LOADED[] || return nothing
    count_collections()
    connect_points()
    start_autocancel()
    return nothing
end

end
