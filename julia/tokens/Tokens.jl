# Sources and tokens, whether a task may be stopped, and waits that a token ends.
module Tokens

using ..Library
using ..Internals: Internals, AsyncCondition, GenericCondition, Scope, ThreadSynchronizer
using ..Internals: LOCKED_BIT, PARKED_BIT, _increment_n_avail, check_channel_state, isbuffered
using ..Internals: BufferStream, LibuvStream, current_scope, helper_task, iolock_begin, iolock_end

export CancellationTokenSource, CancellationToken, CancellationRequest, CANCEL_TOKEN
export cancel!, iscancelled, source_handle, source_census, cancellation_request, throw_if_cancelled
export AbandonedWork,
    Limit,
    scope_under,
    current_limit,
    is_stoppable_at,
    request_to_throw,
    obstacle_here

include("limit.jl")
include("sources.jl")
include("old_code.jl")
include("hold.jl")
include("watchers.jl")
include("waits.jl")
include("plain_waits.jl")
include("locks.jl")
include("reads.jl")
include("writes.jl")
include("library_waits.jl")
include("children.jl")

end
