# The code that `make sysimage` puts into a system image.

module InImage

using RustLowering

# So that only rust-licm can account for an allocation that leaves its loop.
RustLowering.disable!("rust-alloc-reuse")

mutable struct Item <: Exception
    value::Float64
end

# Either pass takes this allocation out of the loop.
@noinline function first_negative(values::Vector{Float64})
    for value in values
        item = Item(value)
        item.value < 0 && return item
    end
    return nothing
end

# JuliaLICM takes this one out too, wrongly: all the failures are then one object.
@noinline function negatives(values::Vector{Float64})
    failures = Item[]
    for value in values
        item = Item(value)
        try
            value < 0 && throw(item)
        catch failure
            push!(failures, failure)
        end
    end
    return failures
end

# One point, and then a loop that never polls.
@noinline function spin(x::UInt)
    @cancel_check
    while x != 0
        x = (x * 6364136223846793005 + 1442695040888963407) | 1
    end
    return x
end

# No macro: it gets its checks from autocancel, as does the code of Base's that it calls.
distinct(count::Int) = unique(i % 1000 for i in 1:count)

precompile(distinct, (Int,))
precompile(first_negative, (Vector{Float64},))
precompile(negatives, (Vector{Float64},))
precompile(spin, (UInt,))

end
