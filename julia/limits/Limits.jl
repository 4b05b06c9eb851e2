# Running a function under a limit: a deadline or Ctrl-C.
module Limits

using ..Library
using ..Internals: Internals, Scope, @in_scope
using ..Tokens
using ..Tokens: BY_TIMEOUT, LONGEST_LIMIT, cancel_for!, child_source, request_in, start_dispatcher
using ..Transform: Transform

export with_timeout, interruptible, @timed_testset, autocancel!, waiting_requests, WaitingRequest

include("running.jl")
include("timeout.jl")
include("processes.jl")
include("waiting.jl")
include("scouting.jl")
include("grace.jl")
include("interrupt.jl")
include("repl.jl")
include("autocancel.jl")
include("timed_testset.jl")

end
