# Changing the lowered source of methods, and replacing the code that was compiled from the old source.
# docs/internals/transform.md describes the whole.
#
# - A *rewrite* changes a method's source. It adds checks, or it is a *divert*, which sends a call that
#   runs under a token to a function of julia/repairs.
# - Compiled code is *stale* if it, or anything that it calls directly, lacks a rewrite.
# - A *survey* walks the calls from one piece of code, rewrites the methods, and *retires* what is stale.
# - A *stand-in* keeps code that has not been surveyed in use until it is first called under a token.
#
# So only code that runs under a token is compiled again, and Julia's tools stay as they are.
module Transform

using ..Library
using ..Tokens: Tokens, CANCEL_TOKEN
using ..Internals: Internals, CodeInfo, CodeInstance, MethodInstance, Scope
using ..Internals: EnterNode, GotoIfNot, GotoNode, ReturnNode, SSAValue, SlotNumber
using ..Internals: InferenceCall, NativeInterpreter, SimpleVector, StoredSource, svec
using ..Internals: edges_of, foreign_call, get_world_counter, instance_of, is_in_image, terminates

include("state.jl")
include("edits.jl")
include("loops.jl")
include("cleanups.jl")
include("diverts.jl")
include("policy.jl")
include("rewrites.jl")
include("survey.jl")
include("stand_ins.jl")
include("inference.jl")
include("top_level.jl")
include("switch.jl")
include("images.jl")

end
