# Checks that macros put into a program, and what any check does when there is a request.
module Checks

using ..Library
using ..Internals: Internals
using ..Tokens
using ..Transform: Transform

export @cancel_check, @cancellable, @reset_safe, preempt!, connect_slow_path, cancel_at_check

include("markers.jl")
include("points.jl")
include("cancellable.jl")
include("reset_safe.jl")
include("slow_path.jl")
include("without_library.jl")

end
