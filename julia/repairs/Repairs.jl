# What Base's methods are diverted to under a token: waits that a limit ends, and updates that leave
# their data whole when a check throws. Unlike the rest of the package, this code gets checks itself.
module Repairs

using FileWatching: FileWatching
using Random: Random
using Sockets: Sockets
using ..Library
using ..Internals: Internals, AsyncCondition, GenericCondition, PRIVATE_METHODS, Process
using ..Internals: @in_scope, LibuvStream, STREAM_METHODS, keyword_body
using ..Tokens
using ..Tokens: Delimiter, throw_in, watching
using ..Transform: Transform, AFTER, BEFORE, DIVERTS, INSTEAD, Divert

push!(Transform.REPAIR_MODULES, Repairs)

include("declaring.jl")
include("waits.jl")
include("sorting.jl")
include("updates.jl")
include("patterns.jl")
include("loading.jl")
include("locks.jl")
include("streams.jl")
include("sockets.jl")
include("file_watching.jl")

end
