"""
    RustLowering

Stop any Julia code, with LLVM passes written in Rust that run inside Julia's own JIT. Loading the
package installs them.
"""
module RustLowering

export CancellationTokenSource, CancellationToken, CancellationRequest, CANCEL_TOKEN
export cancel!, iscancelled, with_timeout, interruptible, @timed_testset
export @cancel_check, @cancellable, @reset_safe, preempt!
public autocancel!, explain, obstacle_here, waiting_requests, WaitingRequest, AbandonedWork
export @pass_diff, @pass_profile, @pass_remarks
public register_pass, unregister_pass, load_passes, pipeline, pass_diff, pass_profile, pass_remarks
public build_sysimage
public enable!, disable!, status, stats, opt, verify!, LoweringError
public statepoints, Statepoint, Relocate
public source_handle
public ForeignCode, abandonable, stop_if_requested, with_cancel_handler

# Each part uses only those before it.
include("library/Library.jl")
include("internals/Internals.jl")
include("tokens/Tokens.jl")
include("transform/Transform.jl")
include("repairs/Repairs.jl")
include("foreign/Foreign.jl")
include("checks/Checks.jl")
include("limits/Limits.jl")
include("passes/Passes.jl")

using .Library, .Tokens, .Foreign, .Checks, .Limits, .Passes
using .Passes: pipeline, Explanation, Finding, PassStats

(@main)(arguments::Vector{String})::Int = Passes.rlopt_main(arguments)

function __init__()::Nothing
    load_library(Internals.MISMATCH)
    LOADED[] || return nothing
    count_collections()
    connect_slow_path()
    Transform.initialise()
    Base.get_bool_env("RUSTLOWERING_VERIFY", false) === true && verify!(true)
    # Behind a barrier: were any of that code invalidated, every load would recompile `__init__`.
    is_on = AUTOCANCEL[] || Base.get_bool_env("RUSTLOWERING_AUTOCANCEL", false) === true
    is_on && invokelatest(autocancel!, true)
    return nothing
end

include("precompile.jl")

end
