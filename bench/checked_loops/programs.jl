# Array code as people write it: no @inbounds, no @simd. Each entry of LOOPS has a size `n`, and
# builds a function and its arguments from a size. The innermost loop runs about `n` times.
# fatou-ignore-file index-from-length: that is how much code is written

function blur!(out, image)
    rows, columns = size(image)
    for x in 2:columns - 1, y in 2:rows - 1
        across = image[y, x - 1] + image[y, x + 1]
        out[y, x] = (2image[y, x] + image[y - 1, x] + image[y + 1, x] + across) / 6
    end
    out
end

function apply_matrix!(y, matrix, x)
    for column in eachindex(x), row in eachindex(y)
        y[row] += matrix[row, column] * x[column]
    end
    y
end

function multiply_polynomials!(result, p, q)
    for m in eachindex(q), n in eachindex(p)
        result[m + n - 1] += p[n] * q[m]
    end
    result
end

mutable struct Optimiser
    weights::Vector{Float32}
    momentum::Vector{Float32}
    gradient::Vector{Float32}
    rate::Float32
end
function descend!(o::Optimiser)
    for w in 1:length(o.weights)
        o.momentum[w] = 0.5f0 * o.momentum[w] + o.gradient[w]
        o.weights[w] -= o.rate * o.momentum[w]
    end
    o
end

function mix_channels!(out, video, mixer)
    channels, height, width, frames = size(video)
    for t in 1:frames, x in 1:width, y in 1:height, from in 1:channels, to in 1:channels
        out[to, y, x, t] += mixer[to, from] * video[from, y, x, t]
    end
    out
end

function add_outer_square!(lower, v)
    for column in eachindex(v), row in column:length(v)
        lower[row, column] += v[row] * v[column]
    end
    lower
end

function envelope!(peaks, recordings)
    for recording in recordings, t in eachindex(peaks)
        peaks[t] = max(peaks[t], recording[t])
    end
    peaks
end

function column_differences!(out, table)
    for c in 1:size(table, 2) - 1
        target, left, right = @views out[:, c], table[2:end, c], table[2:end, c + 1]
        for r in eachindex(left)
            target[r] = right[r] - left[r]
        end
    end
    out
end

function subset_sums!(reachable, before, items)
    for item in items
        before .= reachable
        for total in item + 1:length(reachable)
            reachable[total] |= before[total - item]
        end
    end
    reachable
end

function blend!(out, red, green, blue, r, g, b, base)
    @. out = base + r * red + g * green + b * blue
end

function recentre!(points, origin)
    for p in 1:size(points, 2)
        @views points[:, p] .-= origin
    end
    points
end

function strided_copy!(out, x, step)
    for i in 1:step:length(out)
        out[i] = 2x[i]
    end
    out
end

function shift_up!(out, x)
    for i in length(out):-1:2
        out[i] = x[i - 1]
    end
    out
end

function back_substitute!(x, upper)
    for j in length(x):-1:1
        known = x[j] * 1.0e-9
        for i in j - 1:-1:1
            x[i] -= upper[i, j] * known
        end
    end
    x
end

function pair_sum(x, n)
    total, i = 0, 1
    while i < n
        total += x[i] * x[i + 1]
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
add_adjoint!(c, a, b) = @inline add_matrices!(c, a, b)
add_reshaped!(c, a, b) = @inline add_matrices!(c, a, b)

# A vector whose first index is not 1.
struct Shifted{T} <: AbstractVector{T}
    parent::Vector{T}
    offset::Int
end
Base.size(v::Shifted) = size(v.parent)
Base.axes(v::Shifted) = (Base.IdentityUnitRange(axes(v.parent, 1) .+ v.offset),)
Base.@propagate_inbounds Base.getindex(v::Shifted, i::Int) = v.parent[i - v.offset]

function offset_filter!(out, x, kernel)
    for k in axes(kernel, 1), i in eachindex(out)
        out[i] += kernel[k] * x[i + k]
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
        left = i > 1 ? x[i - 1] : 0.0
        right = i < n ? x[i + 1] : 0.0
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
        table[i + 1, j + 1] = min(table[i, j + 1] + 1, table[i + 1, j] + 1, change)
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
    90 => n -> (blur!, ramp(n + 2, n + 2), ramp(n + 2, n + 2)),
    64 => n -> (apply_matrix!, ramp(n), ramp(n, n), ramp(n)),
    1000 => n -> (multiply_polynomials!, ramp(n + 11), ramp(n), ramp(12)),
    1500 => n -> (descend!, Optimiser((ramp(Float32, n) .+ 1 for _ in 1:3)..., 0.01f0)),
    3 => n -> (mix_channels!, ramp(n, 8, 8, 20), ramp(n, 8, 8, 20), ramp(n, n)),
    100 => n -> (add_outer_square!, ramp(n, n), ramp(n)),
    300 => n -> (envelope!, ramp(Int32, n), [ramp(Int32, n) for _ in 1:30]),
    120 => n -> (column_differences!, ramp(n, 30), ramp(n + 1, 31)),
    3000 => n -> (subset_sums!, ramp(UInt8, n), ramp(UInt8, n), ramp(Int, 20) .+ 1),
    400 => n -> (blend!, (ramp(n) for _ in 1:8)...),
    3 => n -> (recentre!, ramp(n, 1000), ramp(n)),
    700 => n -> (strided_copy!, ramp(3n), ramp(3n), 3),
    2000 => n -> (shift_up!, ramp(n + 1), ramp(n + 1)),
    100 => n -> (back_substitute!, ramp(n + 1), ramp(n + 1, n + 1)),
    1000 => n -> (pair_sum, ramp(Int32, 2n), 2n),
    1000 => n -> (mirror!, ramp(2n), 1, 2n),
    4000 => n -> (mismatches, "ab"^n, "aa"^n, n),
    1000 => n -> (gather!, ramp(n), ramp(17), ramp(Int, n) .+ 1, ramp(n)),
    48 => n -> (add_adjoint!, ramp(n, n), ramp(n, n), ramp(n, n)'),
    48 =>
        n -> (add_reshaped!, ramp(n, n), reshape(view(ramp(n^2 + 1), 2:n^2 + 1), n, n), ramp(n, n)),
    1000 => n -> (offset_filter!, ramp(n), Shifted(ramp(n + 4), -2), Shifted(ramp(5), -3)),
    100 => n -> (jagged_add!, [ramp(n) for _ in 1:20], [ramp(n) for _ in 1:20]),
    2000 => n -> (edges!, ramp(n), ramp(n)),
    60 => n -> (blocked_transpose!, ramp(n, n), ramp(n, n)),
    60 => n -> (edit_distance!, ramp(Int, n + 1, n + 1), ramp(UInt8, n), ramp(UInt8, n)),
    48 => n -> (cartesian_scale!, ramp(n, n), ramp(n, n)),
    2000 => n -> (first_difference, ramp(Int, n), ramp(Int, n)),
]
