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

function plain_filter! end

# Base moves what it keeps to the front. What lies between that and the elements not yet judged goes.
function whole_filter!(keep::F, vector::AbstractVector) where {F}
    counting, count = Counting(keep, 0, 0), length(vector)
    function close_gap()
        gap = (firstindex(vector) + counting.kept):(firstindex(vector) + counting.seen - 1)
        return length(vector) == count && deleteat!(vector, gap)
    end
    return mending(() -> plain_filter!(counting, vector), close_gap)
end
repair(whole_filter!, plain_filter!, which(filter!, (Function, Vector{Int})))

function plain_unique! end

whole_unique!(vector::AbstractVector) = restoring(() -> plain_unique!(vector), vector)
repair(whole_unique!, plain_unique!, PRIVATE_METHODS.grouped_unique)

whole_unique!(seen, ::typeof(unique!), key::F, vector::AbstractVector) where {F} = restoring(
    () -> plain_unique!(seen, unique!, key, vector),
    vector,
)
repair(whole_unique!, plain_unique!, keyword_body(unique!, (Function, Vector{Int})))

function plain_replace! end

# Base takes out all that it replaces before it puts anything in.
function whole_replace!(new::F, target, source, count::Int) where {F}
    target === source || return plain_replace!(new, target, source, count)
    saved = collect(target)
    put_back() = (empty!(target); foreach(entry -> push!(target, entry), saved))
    return mending(() -> plain_replace!(new, target, source, count), put_back)
end
repair(whole_replace!, plain_replace!, PRIVATE_METHODS.replace_in_dict)
repair(whole_replace!, plain_replace!, PRIVATE_METHODS.replace_in_collection)

# These three grow the vector first, and a stop would leave elements that were never set.
function plain_append! end
function plain_prepend! end
function plain_copy! end

function whole_append!(vector::Vector, items)
    count = length(vector)
    return mending(() -> plain_append!(vector, items), () -> resize!(vector, count))
end

function whole_prepend!(vector::Vector, items)
    count = length(vector)
    shrink() = deleteat!(vector, 1:(length(vector) - count))
    return mending(() -> plain_prepend!(vector, items), shrink)
end

function whole_copy!(vector::AbstractVector, items::AbstractVector)
    count = length(vector)
    shrink() = length(vector) > count && resize!(vector, count)
    return mending(() -> plain_copy!(vector, items), shrink)
end

for (advice, original, f) in (
        (whole_append!, plain_append!, append!),
        (whole_prepend!, plain_prepend!, prepend!),
        (whole_copy!, plain_copy!, copy!),
    )
    method = which(f, (Vector{Int}, UnitRange{Int}))
    Internals.copy_method(Repairs, original, method)
    # From another vector of the same type it is one `memmove`.
    DIVERTS[method] = Divert(INSTEAD, advice, Tuple, Tuple{Any, V, V} where {V <: Vector}, true)
end
