# Sorting and permuting. Base moves elements through local variables and scratch space, so a stopped
# sort has lost some. It runs on a copy, which is stored only when it is finished.

using Base.Order: Ordering
using ..Internals: Algorithm

# A sort of this many numbers is over before anybody could notice that it has no checks.
const BRIEF_SORT = 4096

const PlainNumber = Union{Bool, Internals.BitInteger, Internals.IEEEFloat, Char}

is_plain(::Union{typeof(isless), typeof(<), typeof(>), typeof(identity), typeof(abs)})::Bool = true
is_plain(
    ::Union{Base.Order.ForwardOrdering, typeof(Base.Order.Reverse), Nothing, Bool},
)::Bool = true
is_plain(::Union{DenseArray{<:PlainNumber}, SubArray{<:PlainNumber, <:Any, <:Array}})::Bool = true
is_plain(::Any)::Bool = false

# The key under which a task keeps the copy that it is sorting. Base's methods call each other on it.
struct WorkingCopy end

is_working_copy(array)::Bool = get(task_local_storage(), WorkingCopy, nothing) === array
working_on(update::U, array) where {U} = task_local_storage(update, WorkingCopy, array)

# Returns `sort(array)`, or `finish(sort(copy))`. `orderings` are the arguments that may run a program's code.
@inline function sorting(sort::S, finish::F, array::AbstractArray, orderings::Tuple) where {S, F}
    if is_plain(array) && all(map(is_plain, orderings))
        length(array) <= BRIEF_SORT && return protected(() -> sort(array))
        AUTOCANCEL[] || return sort(array)
    end
    is_working_copy(array) && return sort(array)
    # Another type may have a sort of its own, or indices that a copy would not.
    array isa Vector || return working_on(() -> restoring(() -> sort(array), array), array)
    copy = snapshot(array)
    working_on(() -> sort(copy), copy)
    protected(() -> copy!(array, copy))
    return finish()
end

function whole_sort!(
    original,
    alg,
    lt,
    by,
    rev,
    order,
    scratch,
    ::typeof(sort!),
    vector::AbstractVector,
)
    return sorting(() -> vector, vector, (lt, by, order)) do target
        original(alg, lt, by, rev, order, scratch, sort!, target)
    end
end

function whole_sort!(
    original,
    dims,
    alg,
    lt,
    by,
    rev,
    order,
    scratch,
    ::typeof(sort!),
    array::AbstractArray,
)
    return restoring(() -> original(dims, alg, lt, by, rev, order, scratch, sort!, array), array)
end

repair(whole_sort!, keyword_body(sort!, (Vector{Int},)))
repair(whole_sort!, keyword_body(sort!, (Matrix{Int},)))

function whole_sort_range!(
    original,
    vector::AbstractVector,
    lo,
    hi,
    alg::Algorithm,
    order::Ordering,
    rest::Vararg{Any, N},
) where {N}
    sort(target) = original(target, lo, hi, alg, order, rest...)
    # Only the range is copied: a caller may sort many short ranges of one long vector.
    is_part = is_working_copy(vector)
    is_part || !checkbounds(Bool, vector, lo:hi) || return sorting_part(sort, vector, lo:hi, order)
    return sort(vector)
end

function sorting_part(
    sort::S,
    vector::AbstractVector,
    part::AbstractUnitRange,
    order::Ordering,
) where {S}
    is_brief = length(part) <= BRIEF_SORT || !AUTOCANCEL[]
    is_plain(vector) && is_plain(order) && is_brief && return protected(() -> sort(vector))
    return working_on(() -> restoring(() -> sort(vector), view(vector, part)), vector)
end

for alg in (Internals.QuickSortAlg, PartialQuickSort{Int}, Algorithm)
    repair(whole_sort_range!, which(sort!, (Vector{Int}, Int, Int, alg, Ordering)))
end
for (alg, scratch) in ((Internals.MergeSortAlg, Nothing), (Algorithm, Vector{Int}))
    types = (Vector{Int}, Int, Int, alg, Ordering, scratch)
    repair(whole_sort_range!, which(sort!, types))
end

function whole_partialsort!(original, vector::AbstractVector, k, order::Ordering)
    finish() = Internals.maybeview(vector, k)
    return sorting(target -> original(target, k, order), finish, vector, (order,))
end
repair(whole_partialsort!, which(partialsort!, (Vector{Int}, Int, Ordering)))

whole_permute!(original, vector, order::AbstractVector) = vector isa AbstractArray ?
    restoring(() -> original(vector, order), vector) :
    original(vector, order)
repair(whole_permute!, which(permute!, (Vector{Int}, Vector{Int})))
repair(whole_permute!, which(invpermute!, (Vector{Int}, Vector{Int})))

# Any other `shuffle!` only swaps.
whole_shuffle!(original, rng::Random.AbstractRNG, flags::AbstractArray{Bool}) = restoring(
    () -> original(rng, flags),
    flags,
)
repair(whole_shuffle!, which(Random.shuffle!, (Random.AbstractRNG, Vector{Bool})))
