# Stopping foreign calls: the interface for libraries, and its use for those that come with Julia.
# docs/foreign.md is the manual.
module Foreign

using LinearAlgebra: BLAS, LAPACK
using ..Library
using ..Internals:
    Internals,
    MPQ,
    MPZ,
    PCRE,
    PCRE_LIB,
    inferencebarrier,
    keyword_body,
    libgmp,
    libmpfr
using ..Tokens
using ..Transform: AFTER, INSTEAD, DIVERTS
using ..Repairs: divert

export ForeignCode, abandonable, with_cancel_handler, stop_if_requested

include("requests.jl")
include("abandoning.jl")
include("regex.jl")
include("ledger.jl")
include("integers.jl")
include("rationals.jl")
include("floats.jl")
include("blocks.jl")
include("blas.jl")
include("lapack.jl")

end
