# Declaring diverts, and what repairs have in common.

function divert(
    timing::Transform.Timing,
    advice::Function,
    method::Method;
    types::Type = Tuple,
    is_repair::Bool = false,
)::Nothing
    signature = types === Tuple ? Tuple : Tuple{Any, types.parameters...}
    DIVERTS[method] = Divert(timing, advice, signature, Union{}, is_repair)
    return nothing
end

# Diverts `method` to `advice`, and gives `original` a copy of it for the advice to call.
function repair(advice::Function, original::Function, method::Method; is_repair::Bool = true)::Nothing
    Internals.copy_method(Repairs, original, method)
    return divert(INSTEAD, advice, method; is_repair)
end

# Returns `update()`. If a request stops that, `mend()` runs first.
@inline function mending(update::U, mend::M) where {U, M}
    try
        return update()
    catch error
        error isa CancellationRequest && protected(mend)
        rethrow()
    end
end

# How many elements are moved between two checks.
const CHUNK = 1 << 16

# The elements in a new vector. A long copy has checks, which `copy` would not.
function snapshot(array::AbstractArray{T})::Vector{T} where {T}
    saved = Vector{T}(undef, length(array))
    for start in 1:CHUNK:length(saved)
        count = min(CHUNK, length(saved) - start + 1)
        copyto!(saved, start, array, firstindex(array) + start - 1, count)
    end
    return saved
end

function restore!(array::AbstractArray, saved::Vector)::Nothing
    length(array) == length(saved) && copyto!(array, firstindex(array), saved, 1, length(saved))
    return nothing
end

# Returns `update()`, and puts back the elements of `array` if a request stops it.
@inline function restoring(update::U, array::AbstractArray) where {U}
    saved = snapshot(array)
    return mending(update, () -> restore!(array, saved))
end
