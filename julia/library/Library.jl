# The native library: loading it, and the calls that several parts share.
module Library

using Libdl: Libdl

export LIBRARY, LOADED, INACTIVE_REASON, LoweringError, Bytes, @native
export load_library, require_library
export Site, EXPLICIT, ADDED, AUTO, RECURSION, Situation, situation, locks_held, protected
export AUTOCANCEL, count_collections, signal_obstacle, deliveries

include("loading.jl")
include("runtime.jl")

end
