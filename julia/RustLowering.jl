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
public build_sysimage, selftest, library_path
public enable!, disable!, status, stats, opt, verify!, LoweringError
public statepoints, Statepoint, Relocate
public source_handle
public ForeignCode, abandonable, stop_if_requested, with_cancel_handler

# Each part uses only those before it.
include("internals/Internals.jl")
include("library/Library.jl")
include("tokens/Tokens.jl")
include("transform/Transform.jl")
include("repairs/Repairs.jl")
include("foreign/Foreign.jl")
include("checks/Checks.jl")
include("limits/Limits.jl")
include("temporaries/Temporaries.jl")
include("passes/Passes.jl")
include("setup/Settings.jl")
include("setup/SelfTest.jl")

using .Library, .Tokens, .Foreign, .Checks, .Limits, .Passes
using .SelfTest: selftest
using .Passes: pipeline, Explanation, Finding, PassStats

(@main)(arguments::Vector{String})::Int = Passes.Rlopt.main(arguments)

function __init__()::Nothing
    settings = Settings.current()
    load_library(Internals.MISMATCH)
    LOADED[] || return nothing
    Temporaries.start(settings.poisons)
    connect_slow_path()
    Transform.initialise()
    return Settings.apply(settings)
end

include("precompile.jl")
Internals.end_definitions()

end
