# The native library: loading it, and the calls that several parts share.
module Library

using Libdl: Libdl
using ..Internals: Internals

export LIBRARY, LOADED, INACTIVE_REASON, LoweringError, Bytes, @native
export load_library, require_library, library_path
export Site, EXPLICIT, ADDED, AUTO, RECURSION, Situation, situation, locks_held, protected
export AUTOCANCEL, signal_obstacle, deliveries

include("finding.jl")
include("loading.jl")
include("runtime.jl")

end
