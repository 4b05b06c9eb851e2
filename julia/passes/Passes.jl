# Julia's pipeline of passes: switching, extending, inspecting, and running it on text.
module Passes

using Libdl: Libdl
using ..Library
using ..Library: Library
using ..Internals: Internals
using ..Limits: autocancel!
using ..Transform: Transform

export enable!, disable!, status, stats, opt, verify!, passes, explain, build_sysimage
export @pass_diff, @pass_profile, @pass_remarks, pass_diff, pass_profile, pass_remarks
export register_pass, unregister_pass, load_passes, statepoints, Statepoint, Relocate, rlopt

include("switching.jl")
include("extending.jl")
include("inspect/sessions.jl")
include("inspect/copies.jl")
include("inspect/outline.jl")
include("inspect/diff.jl")
include("inspect/profile.jl")
include("inspect/remarks.jl")
include("inspect/explain.jl")
include("rlopt.jl")
include("statepoints.jl")
include("sysimage.jl")

using .Rlopt: rlopt

end
