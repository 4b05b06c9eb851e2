# The time of the cancellation passes on a function, and on one that is ten times as large.

using InteractiveUtils: code_llvm
using RustLowering

include("support.jl")

mutable struct Cell
    number::Int
    other::Any
end

@noinline measure(cell::Cell)::Int = cell.number
@noinline measure(vector::Vector)::Int = length(vector)

row(piece::Function, n::Int)::Expr = Expr(:block, map(piece, 1:n)...)
looped(body::Expr)::Expr = Expr(:for, :(i = 1:m), body)

const PIECES = [
    "objects" => k -> :(s += measure(Cell(i + $k, h))),
    "vectors" => k -> :(s += measure(Vector{Int}(undef, m + $k))),
    "rare escapes" => k -> :(c = Cell(i + $k, h); s += measure(c); s == $k && (h.other = c)),
    "try blocks" => k -> Expr(:try, :(s += measure(Cell(i + $k, h)) ÷ i), false, :(s += 1)),
    "barriers" => k -> :((i + s) & $k == 0 && (h.other = v[i + $k]; s += 1)),
    "inner loops" => k -> Expr(:for, :(j = 1:m), :(@inbounds w[j] += $k * i)),
]

const SHAPES = [
    ["$name in a loop" => n -> looped(row(piece, n)) for (name, piece) in PIECES]
    "loops that allocate" => n -> row(k -> looped(:(s += measure(Cell(i + $k, h)))), n)
    "pure loops" => n -> row(k -> looped(:(s = s * s + $k)), n)
]

const STAGES = "rust-" .*
    ["convert-markers", "place-markers", "strip-mine", "reset-safety", "cancellation"]

function defined(body::Expr, is_marked::Bool)::Function
    name = gensym()
    is_marked && return @eval @cancellable $name(m, h, v, w) = (s = 0; $body; s)
    return @eval $name(m, h, v, w) = (s = 0; @cancel_check; $body; s)
end

# The seconds in the five stages, and in all passes.
function pass_times(f::Function)::Vector{Float64}
    types = (Int, Cell, Vector{Any}, Vector{Int})
    passes = Dict((@pass_profile invokelatest(code_llvm, devnull, f, types)).passes)
    return [sum(stage -> passes[stage].seconds, STAGES), sum(p -> p.seconds, values(passes))]
end

function best_pass_times(body::Expr, is_marked::Bool)::Vector{Float64}
    f = defined(body, is_marked)
    return reduce((a, b) -> min.(a, b), pass_times(f) for _ in 1:3)
end

for (title, is_marked) in ("under @cancellable" => true, "after a @cancel_check" => false)
    rows = map(SHAPES) do (name, shape)
        (small, _), (large, all) = (best_pass_times(shape(n), is_marked) for n in (20, 200))
        share = @sprintf("%.1f%%", 100 * large / all)
        (name, time_text(small), time_text(large), ratio_text(large / small), share)
    end
    print_table(
        "Cancellation passes, $title",
        ("shape", "20", "200", "ratio", "of all passes"),
        rows,
    )
end
