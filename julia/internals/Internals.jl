# Everything that the package takes from Julia beyond its public interface. Other modules get private
# names from here, and read only the fields that required.jl lists.
module Internals

using Base: AlwaysLockedST, AsyncCondition, GenericCondition, LOCKED_BIT, PARKED_BIT, Process
using Base: ThreadSynchronizer, _increment_n_avail, _wait2, bodyfunction, check_channel_state
using Base: tls_world_age, get_world_counter, inferencebarrier, invoke_in_world, isbuffered, moduleroot
using Base: preserve_handle, unpreserve_handle, signature_type, to_tuple_type, typesof
using Base: show_tuple_as_call, show_backtrace, unwrap_unionall, rewrap_unionall, maybeview, root_module
using Base.ScopedValues: Scope
using Core: CodeInfo, CodeInstance, MethodInstance

include("required.jl")
include("tasks.jl")
include("lowered.jl")
include("caches.jl")
include("inference.jl")
include("kinds.jl")
include("tools.jl")

end
