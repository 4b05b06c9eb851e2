# Updates that change the size of a collection.

# A predicate that counts its finished calls, and those that have returned true.
mutable struct Counting{F}
    const keep::F
    seen::Int
    kept::Int
end

@inline function (counting::Counting)(element)::Bool
    is_kept = counting.keep(element)::Bool
    counting.seen += 1
    counting.kept += is_kept
    return is_kept
end

# Base moves what it keeps to the front. What lies between that and the elements not yet judged goes.
function whole_filter!(original, keep::F, vector::AbstractVector) where {F}
    counting, count = Counting(keep, 0, 0), length(vector)
    function close_gap()
        gap = (firstindex(vector) + counting.kept):(firstindex(vector) + counting.seen - 1)
        return length(vector) == count && deleteat!(vector, gap)
    end
    return mending(() -> original(counting, vector), close_gap)
end
repair(whole_filter!, which(filter!, (Function, Vector{Int})))

whole_unique!(original, vector::AbstractVector) = restoring(() -> original(vector), vector)
repair(whole_unique!, PRIVATE_METHODS.grouped_unique)

whole_unique!(
    original,
    seen,
    ::typeof(unique!),
    key::F,
    vector::AbstractVector,
) where {F} = restoring(() -> original(seen, unique!, key, vector), vector)
repair(whole_unique!, keyword_body(unique!, (Function, Vector{Int})))

# Base takes out all that it replaces before it puts anything in.
function whole_replace!(original, new::F, target, source, count::Int) where {F}
    target === source || return original(new, target, source, count)
    saved = collect(target)
    put_back() = (empty!(target); foreach(entry -> push!(target, entry), saved))
    return mending(() -> original(new, target, source, count), put_back)
end
repair(whole_replace!, PRIVATE_METHODS.replace_in_dict)
repair(whole_replace!, PRIVATE_METHODS.replace_in_collection)

# These three grow the vector first, and a stop would leave elements that were never set.
function whole_append!(original, vector::Vector, items)
    count = length(vector)
    return mending(() -> original(vector, items), () -> resize!(vector, count))
end

function whole_prepend!(original, vector::Vector, items)
    count = length(vector)
    shrink() = deleteat!(vector, 1:(length(vector) - count))
    return mending(() -> original(vector, items), shrink)
end

function whole_copy!(original, vector::AbstractVector, items::AbstractVector)
    count = length(vector)
    shrink() = length(vector) > count && resize!(vector, count)
    return mending(() -> original(vector, items), shrink)
end

for (advice, f) in (whole_append! => append!, whole_prepend! => prepend!, whole_copy! => copy!)
    # From another vector of the same type it is one `memmove`.
    repair(
        advice,
        which(f, (Vector{Int}, UnitRange{Int}));
        exempt = Tuple{Any, V, V} where {V <: Vector},
    )
end

uninterrupted(original::Original, arguments::Vararg{Any, N}) where {N} = protected(
    () -> original(arguments...),
)

# One fills whole words before it clears the bits past the end. The other resizes a generator's cache.
repair(
    uninterrupted,
    which(Random.rand!, (Random.AbstractRNG, BitVector, Random.SamplerType{Bool})),
)
repair(uninterrupted, PRIVATE_METHODS.refill_integers)
