# Array code as people write it: no @inbounds, no @simd. Each entry of LOOPS has a size `n`, and
# builds a function and its arguments from a size. The innermost loop runs about `n` times.

function heat_step!(next, u, a)
    for j in 2:size(u, 2)-1, i in 2:size(u, 1)-1
        next[i, j] = u[i, j] + a * (u[i-1, j] + u[i+1, j] + u[i, j-1] + u[i, j+1] - 4u[i, j])
    end
    next
end

function product!(c, a, b)
    for j in 1:size(b, 2), k in 1:size(a, 2), i in 1:size(a, 1)
        c[i, j] += a[i, k] * b[k, j]
    end
    c
end

function convolve!(out, signal, taps)
    for k in 1:length(taps), i in 1:length(out)
        out[i] += taps[k] * signal[i+k-1]
    end
    out
end

mutable struct Particles
    x::Vector{Float64}
    v::Vector{Float64}
    force::Vector{Float64}
    dt::Float64
    count::Int
end
function advance!(p::Particles)
    for i in 1:p.count
        p.v[i] += p.dt * p.force[i]
        p.x[i] += p.dt * p.v[i]
    end
    p.x
end

# Small inner extents over arrays of many dimensions, as in a spectral element code.
function derivative!(du, u, d)
    for e in axes(u, 4), j in axes(u, 3), i in axes(u, 2), k in axes(u, 2), v in axes(u, 1)
        du[v, i, j, e] += d[i, k] * u[v, k, j, e]
    end
    du
end

function eliminate!(a)
    n = size(a, 1)
    for k in 1:n-1, j in k+1:n, i in k+1:n
        a[i, j] -= a[i, k] * a[k, j] * 1e-9
    end
    a
end

function column_sums!(sums, columns)
    for column in columns, i in 1:length(sums)
        sums[i] += column[i]
    end
    sums
end

function shifted_views!(a, b)
    for j in 2:size(a, 2)
        to, from = view(a, 2:size(a, 1), j), view(b, 1:size(b, 1)-1, j - 1)
        for i in 1:length(from)
            to[i] = from[i] + 1
        end
    end
    a
end

function knapsack!(best, previous, weights, values)
    for k in 1:length(weights)
        copyto!(previous, best)
        for c in weights[k]+1:length(best)
            best[c] = max(previous[c], previous[c-weights[k]] + values[k])
        end
    end
    best
end

many_operands!(out, a, b, c, d, e, f, g) = out .= a .* b .+ c .* d .- e .* f .+ g

function short_copies!(out, small)
    for j in axes(out, 2)
        out[:, j] .= small
    end
    out
end

function strided_copy!(out, x, step)
    for i in 1:step:length(out)
        out[i] = 2x[i]
    end
    out
end

function shift_up!(out, x)
    for i in length(out):-1:2
        out[i] = x[i-1]
    end
    out
end

function back_substitute!(x, upper)
    for j in length(x):-1:1
        known = x[j] * 1e-9
        for i in j-1:-1:1
            x[i] -= upper[i, j] * known
        end
    end
    x
end

function pair_sum(x, n)
    total, i = 0, 1
    while i < n
        total += x[i] * x[i+1]
        i += 2
    end
    total
end

function mirror!(x, low, high)
    while low < high
        x[low], x[high] = x[high], x[low]
        low += 1
        high -= 1
    end
    x
end

function mismatches(a, b, n)
    count = 0
    for i in 1:n
        count += codeunit(a, i) != codeunit(b, i)
    end
    count
end

function gather!(out, x, index, weights)
    for i in 1:length(out)
        out[i] = weights[i] * x[index[i]]
    end
    out
end

function add_matrices!(c, a, b)
    for j in axes(c, 2), i in axes(c, 1)
        c[i, j] = a[i, j] + b[i, j]
    end
    c
end
add_adjoint!(c, a, b) = add_matrices!(c, a, b)
add_reshaped!(c, a, b) = add_matrices!(c, a, b)

# A vector whose first index is not 1.
struct Shifted{T} <: AbstractVector{T}
    parent::Vector{T}
    offset::Int
end
Base.size(v::Shifted) = size(v.parent)
Base.axes(v::Shifted) = (Base.IdentityUnitRange(axes(v.parent, 1) .+ v.offset),)
Base.@propagate_inbounds Base.getindex(v::Shifted, i::Int) = v.parent[i-v.offset]

function offset_filter!(out, x, kernel)
    for k in axes(kernel, 1), i in eachindex(out)
        out[i] += kernel[k] * x[i+k]
    end
    out
end

function jagged_add!(rows, others)
    for r in 1:length(rows), i in 1:length(rows[r])
        rows[r][i] += others[r][i]
    end
    rows
end

function edges!(out, x)
    n = length(out)
    for i in 1:n
        left = i > 1 ? x[i-1] : 0.0
        right = i < n ? x[i+1] : 0.0
        out[i] = right - left
    end
    out
end

function blocked_transpose!(out, a)
    n = size(a, 1)
    for jj in 1:16:n, ii in 1:16:n, j in jj:min(jj + 15, n), i in ii:min(ii + 15, n)
        out[j, i] = a[i, j]
    end
    out
end

function edit_distance!(table, a, b)
    for j in 1:length(b), i in 1:length(a)
        change = table[i, j] + (a[i] != b[j])
        table[i+1, j+1] = min(table[i, j+1] + 1, table[i+1, j] + 1, change)
    end
    table
end

function cartesian_scale!(out, a)
    for index in CartesianIndices(out)
        out[index] = 3a[index]
    end
    out
end

function first_difference(a, b)
    for i in 1:length(a)
        a[i] == b[i] || return i
    end
    0
end

ramp(T, dims...) = reshape([T(i % 17) for i in 1:prod(dims)], dims...)
ramp(dims::Int...) = ramp(Float64, dims...)

const LOOPS = [
    96 => n -> (heat_step!, ramp(n + 2, n + 2), ramp(n + 2, n + 2), 0.1),
    64 => n -> (product!, ramp(n, n), ramp(n, n), ramp(n, n)),
    2000 => n -> (convolve!, ramp(n), ramp(n + 15), ramp(16)),
    1000 => n -> (advance!, Particles(ramp(n), ramp(n), ramp(n), 0.01, n)),
    5 => n -> (derivative!, ramp(n, 4, 4, 100), ramp(n, 4, 4, 100), ramp(4, 4)),
    63 => n -> (eliminate!, ramp(n + 1, n + 1)),
    200 => n -> (column_sums!, ramp(n), [ramp(n) for _ in 1:50]),
    99 => n -> (shifted_views!, ramp(n + 1, 50), ramp(n + 1, 50)),
    2000 => n -> (knapsack!, zeros(Int32, n), zeros(Int32, n), ramp(Int, 30) .+ 1, ramp(Int32, 30)),
    500 => n -> (many_operands!, (ramp(n) for _ in 1:8)...),
    3 => n -> (short_copies!, ramp(n, 2000), ramp(n)),
    700 => n -> (strided_copy!, ramp(3n), ramp(3n), 3),
    2000 => n -> (shift_up!, ramp(n + 1), ramp(n + 1)),
    100 => n -> (back_substitute!, ramp(n + 1), ramp(n + 1, n + 1)),
    1000 => n -> (pair_sum, ramp(Int32, 2n), 2n),
    1000 => n -> (mirror!, ramp(2n), 1, 2n),
    4000 => n -> (mismatches, "ab"^n, "aa"^n, n),
    1000 => n -> (gather!, ramp(n), ramp(17), ramp(Int, n) .+ 1, ramp(n)),
    48 => n -> (add_adjoint!, ramp(n, n), ramp(n, n), ramp(n, n)'),
    48 => n -> (add_reshaped!, ramp(n, n), reshape(view(ramp(n^2 + 1), 2:n^2+1), n, n), ramp(n, n)),
    1000 => n -> (offset_filter!, ramp(n), Shifted(ramp(n + 4), -2), Shifted(ramp(5), -3)),
    100 => n -> (jagged_add!, [ramp(n) for _ in 1:20], [ramp(n) for _ in 1:20]),
    2000 => n -> (edges!, ramp(n), ramp(n)),
    60 => n -> (blocked_transpose!, ramp(n, n), ramp(n, n)),
    60 => n -> (edit_distance!, ramp(Int, n + 1, n + 1), ramp(UInt8, n), ramp(UInt8, n)),
    48 => n -> (cartesian_scale!, ramp(n, n), ramp(n, n)),
    2000 => n -> (first_difference, ramp(Int, n), ramp(Int, n)),
]
