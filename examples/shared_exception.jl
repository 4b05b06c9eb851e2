# Stock Julia 1.12.5 prints [6, 6, 6] here. The right answer is [1, 3, 5], which
# `julia --project -e 'using RustLowering; include("examples/shared_exception.jl")'` prints.
#
# `failure` escapes only by being thrown. To LLVM that block has left the loop, so Julia's LICM
# allocates one object for all iterations. But the handler leads back into the loop.

mutable struct Failure <: Exception
    item::Int
end

function collect_failures(items::Vector{Int})::Vector{Failure}
    failures = Failure[]
    for item in items
        failure = Failure(item)
        try
            isodd(item) && throw(failure)
        catch error
            push!(failures, error)
        end
    end
    return failures
end

println([failure.item for failure in collect_failures([1, 2, 3, 4, 5, 6])])
