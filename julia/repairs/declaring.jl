# Declaring diverts, and what repairs have in common.

# What a diverted method did before. The parameter tells one copy from another.
struct Original{identity} end

# `only` are the types of the arguments for which the divert applies.
function divert!(
    diverts::IdDict{Method, Divert},
    timing::Transform.Timing,
    @nospecialize(advice),
    method::Method;
    @nospecialize(only::Type = Tuple),
    exempt::Type = Union{},
    is_repair::Bool = false,
    home::Module = Repairs,
)::Nothing
    original = nothing
    if timing == INSTEAD
        original = Original{(method.name, nameof(home), length(diverts))}()
        Internals.copy_method(home, original, method)
    end
    signature = only === Tuple ? Tuple : Tuple{Any, only.parameters...}
    diverts[method] = Divert(timing, advice, original, signature, exempt, is_repair)
    return nothing
end

divert(
    timing::Transform.Timing,
    @nospecialize(advice),
    method::Method;
    options...,
)::Nothing = divert!(DIVERTS, timing, advice, method; options...)

repair(advice, method::Method; options...)::Nothing = divert(
    INSTEAD,
    advice,
    method;
    is_repair = true,
    options...,
)

shielded(original::Original, arguments::Vararg{Any, N}) where {N} = @in_scope scope_under(
    nothing,
) original(arguments...)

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
snapshot(array::AbstractArray{T}) where {T} = copy_set!(Vector{T}(undef, length(array)), array)

function restore!(array::AbstractArray, saved::Vector)::Nothing
    length(array) == length(saved) && copy_set!(array, saved)
    return nothing
end

# Elements that were never set are passed over.
function copy_set!(target::AbstractArray, source::AbstractArray)::AbstractArray
    for offset in 0:(length(source) - 1)
        index = firstindex(source) + offset
        isassigned(source, index) && (target[firstindex(target) + offset] = source[index])
    end
    return target
end

function copy_set!(target::Array{T}, source::Array{T})::Array{T} where {T}
    for start in 1:CHUNK:length(source)
        copyto!(target, start, source, start, min(CHUNK, length(source) - start + 1))
    end
    return target
end

# Returns `update()`, and puts back the elements of `array` if a request stops it.
@inline function restoring(update::U, array::AbstractArray) where {U}
    saved = snapshot(array)
    return mending(update, () -> restore!(array, saved))
end
