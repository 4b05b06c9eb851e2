# The arguments of generated programs, and what a call leaves of them.
#
# All arrays of integers are windows on one pool. So they can overlap, and an access that should have
# been refused shows in the pool and harms nothing.

using Random: Xoshiro

mutable struct Holder
    items::Vector{Int}
    count::Int
    scale::Float64
    maybe::Union{Nothing, Vector{Int}}
    any::Any
    inner::Holder
    late::Vector{Int}
    Holder(items, count, scale, maybe, any) = (
        h = new(items, count, scale, maybe, any);
        h.inner = h
    )
end

struct Shifted <: AbstractVector{Int}
    parent::Vector{Int}
    offset::Int
end
Base.size(v::Shifted) = size(v.parent)
Base.axes(v::Shifted) = (Base.IdentityUnitRange(axes(v.parent, 1) .+ v.offset),)
Base.getindex(v::Shifted, i::Int) = v.parent[i - v.offset]
Base.setindex!(v::Shifted, value, i::Int) = v.parent[i - v.offset] = value

@noinline shrink!(v) = resize!(v, length(v) >> 1)
@noinline grow!(v) = length(v) < 40 ? append!(sizehint!(v, length(v); shrink = true), (4, 2)) : v

const PARAMETERS = [
    "a",
    "b",
    "c",
    "memory",
    "fixed",
    "m",
    "q",
    "cube",
    "window",
    "strided",
    "block",
    "turned",
    "reshaped",
    "shifted",
    "h",
    "rows",
    "x",
    "text",
    "triple",
    "either",
    "trap",
    "flag",
    "n",
    "k",
    "d",
    "step",
]
const EXTREMES = [typemax(Int) .- (0:7); typemin(Int) .+ (0:3); 1 .<< (31, 32, 61, 62)...; -1 << 62]
const MARGIN = 400
# The compiler knows its address. To make the argument `fixed` gives it new contents.
const FIXED = Int[]
const POOL = Memory{Int}(undef, 1 << 19)

mutable struct Input
    const rng::Xoshiro
    const n::Int
    # How often an extent is so small that an access may fail.
    const tightness::Float64
    const vectors::Vector{Vector{Int}}
    used::Int
end

function extent(input)
    (; rng, n) = input
    rand(rng) < input.tightness || return n > 14 ? n + 4 : 2n + 6
    return max(0, rand(rng) < 0.7 ? n + rand(rng, -2:2) : rand(rng, 0:(2n + 2)))
end

function reserve!(input, count)
    for i in (input.used + 1):(input.used + count)
        POOL[i] = i * 7 % 5 + 1
    end
    return input.used += count
end

function window_on_pool(input, dims::Vararg{Int, N}) where {N}
    count = prod(dims)
    overlaps = rand(input.rng) < 0.25 && input.used > MARGIN
    start = overlaps ? MARGIN + rand(input.rng, 1:4) : input.used + 1
    reserve!(input, max(0, start + count + 100 - input.used))
    return Base.wrap(Array, memoryref(POOL, start), dims)
end

function vector(input)
    (; rng, vectors) = input
    !isempty(vectors) && rand(rng) < 0.2 && return rand(rng, vectors)
    return last(push!(vectors, window_on_pool(input, extent(input))))
end

matrix(input, more = 0) = window_on_pool(input, extent(input) + more, extent(input) + more)

function holder(input)
    (; rng) = input
    maybe = rand(rng) < 0.7 ? vector(input) : nothing
    any = rand(rng) < 0.6 ? vector(input) : rand(rng, Any[1.5, nothing, "", Ref(-1)])
    h = Holder(vector(input), rand(rng, 0:(input.n + 1)), 0.3, maybe, any)
    rand(rng) < 0.7 && (h.late = vector(input))
    rand(rng) < 0.5 && (h.inner = Holder(vector(input), 1, 0.5, nothing, nothing))
    return h
end

# Valid rows lie on both sides of those in bounds. One in bounds may be undefined.
function rows(input)
    (; rng) = input
    some, count = [vector(input) for _ in 1:3], extent(input)
    all = Memory{Vector{Int}}(undef, count + 16)
    hole = rand(rng) < 0.15 ? rand(rng, eachindex(all)) : 0
    foreach(i -> i == hole || (all[i] = rand(rng, some)), eachindex(all))
    return Base.wrap(Array, memoryref(all, 9), (count,))
end

function make(input, name)
    (; rng) = input
    name in ("a", "b", "c") && return vector(input)
    name in ("m", "q") && return matrix(input)
    name == "cube" && return window_on_pool(input, extent(input), extent(input), extent(input))
    name == "turned" && return matrix(input)'
    name == "shifted" && return Shifted(vector(input), rand(rng, (0, 0, -1, -2, 1)))
    name == "h" && return holder(input)
    name == "rows" && return rows(input)
    name == "triple" && return (3, 1, 2)
    name == "either" &&
        return Ref{Union{Nothing, Vector{Int}, Matrix{Int}}}(rand(
            rng,
            (vector, vector, matrix, Returns(nothing)),
        )(input))
    name == "flag" && return rand(rng, Bool)
    name == "n" && return input.n
    name == "k" && return rand(rng, (1, 1, 1, 2, 2, 3, 0, -1))
    name == "d" && return rand(rng) < 0.5 ? rand(rng, -1:3) : rand(rng, EXTREMES)
    name == "step" && return rand(rng, (1, 2, 2, 3, 5, -1, -2))
    if name == "fixed"
        model = vector(input)
        setfield!(FIXED, :ref, model.ref)
        setfield!(FIXED, :size, size(model))
        return FIXED
    end
    if name == "trap"
        victim = vector(input)
        return finalizer(trap -> trap[] && shrink!(victim), Ref(true))
    end
    count = extent(input)
    name == "x" && return resize!([1 / i for i in 1:(count + 8)], count)
    name == "text" && return String(UInt8[0x60 + i % 26 for i in 1:count])
    name == "memory" &&
        return unsafe_wrap(Memory{Int}, pointer(window_on_pool(input, count)), count)
    name == "window" && return view(window_on_pool(input, count + 2), 2:(count + 1))
    name == "strided" && return view(window_on_pool(input, 2count + 1), (2count):-2:1)
    if name == "block"
        whole = matrix(input, 1)
        return view(whole, 2:size(whole, 1), 1:(size(whole, 2) - 1))
    end
    @assert name == "reshaped"
    other = extent(input)
    return reshape(
        view(window_on_pool(input, count * other + 1), 2:(count * other + 1)),
        count,
        other,
    )
end

# Which object it is, and not only what it holds.
describe(input, value::Vector{Int}) = (findfirst(v -> v === value, input.vectors), hash(value))
describe(_, value::AbstractArray) = size(value)
describe(_, value::Vector{Float64}) = hash(reinterpret(UInt, value))
describe(input, value::Vector{Vector{Int}}) = Any[
    isassigned(value, i) && describe(input, value[i])
    for i in eachindex(value)
]
describe(input, h::Holder) = Any[
    h.count,
    h.scale,
    h.inner === h,
    (describe(input, v) for v in Any[h.items, h.maybe, h.any])...
]
describe(input, value::Tuple) = Any[describe(input, part) for part in Any[value...]]
describe(input, error::BoundsError) = Any[:bounds, describe(input, error.a), error.i]
describe(_, error::DomainError) = (:domain, error.val)
describe(_, value::Union{Ref, Exception}) = nameof(typeof(value))
describe(_, value) = value

"Calls `f` on the input of a seed. Returns whether it threw, and its result with all that it left."
function outcome(@nospecialize(f), names, seed)
    rng = Xoshiro(seed)
    # Most loops must be too long to skip their guard, which they do up to eight iterations.
    n = rand(rng) < 0.2 ? rand(rng, 17:40) : rand(rng) < 0.3 ? rand(rng, 0:8) : rand(rng, 9:14)
    input = Input(rng, n, rand(rng, (0.0, 0.2, 0.5)), Vector{Int}[], 0)
    reserve!(input, MARGIN)
    arguments = Any[make(input, name) for name in names]
    reserve!(input, MARGIN)
    threw, result = try
        false, invokelatest(f, arguments...)
    catch error
        true, error
    end
    # A trap that has not gone off must not do so in the pool's next use.
    foreach(argument -> argument isa Base.RefValue{Bool} && (argument[] = false), arguments)
    pool = foldl((sum, i) -> 31sum + POOL[i], 1:(input.used); init = 0)
    left = Any[describe(input, part) for part in append!(arguments, input.vectors)]
    return threw, Any[describe(input, result), pool, left]
end
