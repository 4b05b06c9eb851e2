# Functions of any size, in the shapes that could make a pass take more than linear time.

mutable struct Item
    count::Int
    next::Any
end

@noinline measure(item::Item) = item.count
@noinline measure(vector::Vector) = length(vector)

in_one_loop(part) = n -> :(
    for i in 1:m
        $(part.(1:n)...)
    end
)
in_own_loops(part) = n -> Expr(:block, (in_one_loop(_ -> part(k))(1) for k in 1:n)...)

# Each makes the code for `n` parts.
const SHAPES = [
    "objects" => in_one_loop(k -> :(s += measure(Item(i + $k, h)))),
    "vectors" => in_one_loop(k -> :(s += measure(Vector{Int}(undef, m + $k)))),
    "rare escapes" => in_one_loop(
        k -> :(o = Item(i + $k, h); s += measure(o); s == $k && (h.next = o)),
    ),
    "try blocks" => in_one_loop(
        k -> :(
            try
                s += measure(Item(i + $k, h)) ÷ i
            catch
            end
        ),
    ),
    "loops" => in_own_loops(k -> :(s += measure(Item(i + $k, h)))),
    "pure loops" => in_own_loops(k -> :(s = s * s + $k)),
    "barriers" => in_one_loop(k -> :((i + s) & $k == 0 && (h.next = v[i + $k]; s += 1))),
]

# A new function of `(m, h, v)`, whose loops go round `m` times.
shaped(shape, n) = @eval function (m, h, v)
    s = 0
    $(shape(n))
    return s
end

const SHAPE_ARGUMENTS = (Int, Item, Vector{Any})
