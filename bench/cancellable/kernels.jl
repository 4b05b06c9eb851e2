# Hot loops of many shapes. `kernels(check)` gives their definitions with `check` placed in each
# innermost loop; `nothing` gives the plain versions.

using Random: Xoshiro

kernels(check) = quote
    function axpy!(y, x, a)
        @inbounds @simd for i in eachindex(x, y)
            $check
            y[i] += a * x[i]
        end
    end
    function dot(x, y)
        s = 0.0
        @inbounds @simd for i in eachindex(x, y)
            $check
            s += x[i] * y[i]
        end
        s
    end
    function matmul!(C, A, B)
        n = size(A, 1)
        @inbounds for j in 1:n, k in 1:n, i in 1:n
            $check
            C[i, j] += A[i, k] * B[k, j]
        end
    end
    function collatz(n)
        longest = 0
        for start in 1:n
            x, steps = start, 0
            while x != 1
                $check
                x = iseven(x) ? x >> 1 : 3x + 1
                steps += 1
            end
            longest = max(longest, steps)
        end
        longest
    end
    function sieve!(prime)
        fill!(prime, true)
        @inbounds for i in 2:length(prime)
            prime[i] || continue
            for j in 2i:i:length(prime)
                $check
                prime[j] = false
            end
        end
    end
    function insertion_sort!(v)
        @inbounds for i in 2:length(v)
            x, j = v[i], i - 1
            while j > 0 && v[j] > x
                $check
                v[j + 1] = v[j]
                j -= 1
            end
            v[j + 1] = x
        end
    end
    function histogram!(counts, values)
        @inbounds for x in values
            $check
            counts[x % 256 + 1] += 1
        end
    end
    function stencil!(out, grid)
        @inbounds for j in 2:size(grid, 2) - 1, i in 2:size(grid, 1) - 1
            $check
            out[i, j] = 0.25 * (grid[i - 1, j] + grid[i + 1, j] + grid[i, j - 1] + grid[i, j + 1])
        end
    end
    function edit_distance!(row, a, b)
        row .= 0:length(b)
        @inbounds for i in eachindex(a)
            diagonal, row[1] = row[1], i
            for j in eachindex(b)
                $check
                best = min(diagonal + (a[i] != b[j]), row[j] + 1, row[j + 1] + 1)
                diagonal, row[j + 1] = row[j + 1], best
            end
        end
        row[end]
    end
    function knapsack!(best, weights, values)
        fill!(best, 0)
        for (weight, value) in zip(weights, values), room in length(best):-1:weight + 1
            $check
            best[room] = max(best[room], best[room - weight] + value)
        end
        best[end]
    end
    function list_sum(link, passes)
        total = 0
        for _ in 1:passes
            node = link
            while node !== nothing
                $check
                total += node.value
                node = node.next
            end
        end
        total
    end
    function fib(n)
        $check
        n < 2 ? n : fib(n - 1) + fib(n - 2)
    end
    function quicksort!(v, low, high)
        low < high || return
        pivot, split = v[high], low
        @inbounds for i in low:high - 1
            $check
            if v[i] < pivot
                v[i], v[split] = v[split], v[i]
                split += 1
            end
        end
        v[high], v[split] = v[split], v[high]
        quicksort!(v, low, split - 1)
        quicksort!(v, split + 1, high)
    end
    function count_words(text)
        words, inside = 0, false
        for character in text
            $check
            letter = !isspace(character)
            words += letter & !inside
            inside = letter
        end
        words
    end
    function tally!(counts, keys)
        for key in keys
            $check
            counts[key] = get(counts, key, 0) + 1
        end
    end
    function mandelbrot!(image)
        n = size(image, 1)
        @inbounds for j in 1:n, i in 1:n
            c, z, steps = complex(3i / n - 2, 2j / n - 1), 0.0im, 0
            while steps < 2000 && abs2(z) < 4
                $check
                z = z * z + c
                steps += 1
            end
            image[i, j] = steps
        end
    end
    function sparse_product!(y, starts, columns, entries, x)
        @inbounds for row in eachindex(y)
            total = 0.0
            for k in starts[row]:starts[row + 1] - 1
                $check
                total += entries[k] * x[columns[k]]
            end
            y[row] = total
        end
    end
end

mutable struct Link
    const value::Int
    const next::Union{Nothing, Link}
end

# For each kernel, a function that runs the version of it that it is given.
function workloads()::Vector{Pair{Symbol, Function}}
    random = Xoshiro(1)
    x, y = rand(random, 20_000), rand(random, 20_000)
    a, b, c = rand(random, 160, 160), rand(random, 160, 160), zeros(160, 160)
    grid, out = rand(random, 200, 200), zeros(200, 200)
    primes, image = fill(true, 500_000), zeros(Int, 30, 30)
    short, long = rand(random, Int, 2500), rand(random, Int, 20_000)
    bins, samples = zeros(Int, 256), rand(random, 0:(10^6), 100_000)
    left, right, row = rand(random, 0x01:0x04, 700), rand(random, 0x01:0x04, 700), zeros(Int, 701)
    weights, values, best = rand(random, 1:50, 200), rand(random, 1:99, 200), zeros(Int, 5000)
    list = foldl((next, value) -> Link(value, next), 1:2000; init = nothing)
    text = join(rand(random, ["stop", "a", "løkke", "running", "\n"], 100_000), ' ')
    counts, keys = Dict{Int, Int}(), rand(random, 1:5000, 100_000)
    starts = cumsum([1; rand(random, 3:30, 5000)])
    columns, entries = rand(random, 1:5000, starts[end]), rand(random, starts[end])
    product = zeros(5000)
    repeated(job, times) = foreach(_ -> Base.donotdelete(@noinline job()), 1:times)
    return [
        :axpy! => f -> repeated(() -> f(y, x, 1.0e-9), 100),
        :dot => f -> repeated(() -> f(x, y), 100),
        :matmul! => f -> f(c, a, b),
        :collatz => f -> f(10_000),
        :sieve! => f -> f(primes),
        :insertion_sort! => f -> f(copy(short)),
        :histogram! => f -> repeated(() -> f(bins, samples), 10),
        :stencil! => f -> repeated(() -> f(out, grid), 30),
        :edit_distance! => f -> f(row, left, right),
        :knapsack! => f -> f(best, weights, values),
        :list_sum => f -> f(list, 400),
        :fib => f -> f(27),
        :quicksort! => f -> f(copy(long), 1, length(long)),
        :count_words => f -> f(text),
        :tally! => f -> f(counts, keys),
        :mandelbrot! => f -> f(image),
        :sparse_product! => f -> repeated(() -> f(product, starts, columns, entries, x), 10),
    ]
end

# A module with every kernel, with `check` in its innermost loops and `wrap` applied to it.
function kernel_module(check, wrap::Function = identity)::Module
    home = Module()
    Core.eval(home, :(using RustLowering))
    foreach(definition -> Core.eval(home, wrap(definition)), kernels(check).args)
    return home
end

cancellable(definition) = definition isa Expr ? :(@cancellable $definition) : definition
