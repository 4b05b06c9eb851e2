# Programs in a natural style whose garbage crosses calls, each beside a version that preallocates.

using LinearAlgebra
using Random

function random_walk(n)
    rng, position, farthest = Xoshiro(1), zeros(3), 0.0
    for _ in 1:n
        position = position + 0.1 * randn(rng, 3)
        farthest = max(farthest, sqrt(sum(position.^2)))
    end
    return farthest
end

function random_walk!(n)
    rng, position, step, farthest = Xoshiro(1), zeros(3), zeros(3), 0.0
    for _ in 1:n
        position .+= 0.1 .* randn!(rng, step)
        farthest = max(farthest, sqrt(sum(abs2, position)))
    end
    return farthest
end

lorenz(u) = [10 * (u[2] - u[1]), u[1] * (28 - u[3]) - u[2], u[1] * u[2] - 8 / 3 * u[3]]

function runge_kutta(n, h = 0.001)
    u = [1.0, 0.0, 0.0]
    for _ in 1:n
        k1 = lorenz(u)
        k2 = lorenz(u .+ h / 2 .* k1)
        k3 = lorenz(u .+ h / 2 .* k2)
        k4 = lorenz(u .+ h .* k3)
        u = u .+ h / 6 .* (k1 .+ 2 .* k2 .+ 2 .* k3 .+ k4)
    end
    return u
end

function lorenz!(k, u)
    k[1], k[2], k[3] = 10 * (u[2] - u[1]), u[1] * (28 - u[3]) - u[2], u[1] * u[2] - 8 / 3 * u[3]
    return k
end

function runge_kutta!(n, h = 0.001)
    u, v, k1, k2, k3, k4 = [1.0, 0.0, 0.0], zeros(3), zeros(3), zeros(3), zeros(3), zeros(3)
    for _ in 1:n
        lorenz!(k1, u)
        lorenz!(k2, v .= u .+ h / 2 .* k1)
        lorenz!(k3, v .= u .+ h / 2 .* k2)
        lorenz!(k4, v .= u .+ h .* k3)
        u .= u .+ h / 6 .* (k1 .+ 2 .* k2 .+ 2 .* k3 .+ k4)
    end
    return u
end

function nearest_centres(points, k)
    centres = points[:, 1:k]
    return [argmin([sum((points[:, j] - centres[:, c]).^2) for c in 1:k]) for j in axes(points, 2)]
end

function nearest_centres!(points, k)
    distance(j, c) = sum(i -> (points[i, j] - points[i, c])^2, axes(points, 1))
    return [argmin(c -> distance(j, c), 1:k) for j in axes(points, 2)]
end

@noinline distance(a, b) = norm(a - b)
@noinline same(a, b) = all(a .== b)
close_pairs(points) = count(distance(a, b) < 0.2 && !same(a, b) for a in points, b in points)

function close_pairs!(points)
    scratch = similar(points[1])
    return count(norm(scratch .= a .- b) < 0.2 && a != b for a in points, b in points)
end

function relax(n, steps)
    u = ones(n, n)
    for _ in 1:steps
        u[2:(end - 1), 2:(end - 1)] = (
            u[1:(end - 2), 2:(end - 1)] +
                u[3:end, 2:(end - 1)] +
                u[2:(end - 1), 1:(end - 2)] +
                u[2:(end - 1), 3:end]
        ) /
            4.1
    end
    return sum(u)
end

function relax!(n, steps)
    u, inner, i = ones(n, n), zeros(n - 2, n - 2), 2:(n - 1)
    for _ in 1:steps
        @views inner .= (u[i .- 1, i] .+ u[i .+ 1, i] .+ u[i, i .- 1] .+ u[i, i .+ 1]) ./ 4.1
        u[i, i] = inner
    end
    return sum(u)
end

function power_iteration(a, steps)
    v = ones(size(a, 1))
    for _ in 1:steps
        w = a * v
        v = w / norm(w)
    end
    return v
end

function power_iteration!(a, steps)
    v, w = ones(size(a, 1)), zeros(size(a, 1))
    for _ in 1:steps
        mul!(w, a, v)
        v .= w ./ norm(w)
    end
    return v
end

mutable struct Block
    values::NTuple{16, Float64}
end

@noinline load!(block, x) = (block.values = ntuple(i -> x + i, Val(16)); nothing)
@noinline block_sum(x) = block_sum!(Block(ntuple(_ -> 0.0, Val(16))), x)
@inline block_sum!(block, x) = (load!(block, x); sum(block.values))

function blocks!(xs)
    block = Block(ntuple(_ -> 0.0, Val(16)))
    return sum(x -> @noinline(block_sum!(block, x)), xs)
end

function conjugate_gradient(a, b, steps)
    x, r, p = zero(b), copy(b), copy(b)
    for _ in 1:steps
        q = a * p
        alpha = dot(r, r) / (dot(p, q) + 1)
        x, next = x + alpha * p, r - alpha * q
        p = next + dot(next, next) / (dot(r, r) + 1) * p + 0.001 * b
        r = next + 0.001 * b
    end
    return x
end

function conjugate_gradient!(a, b, steps)
    x, r, p, q, next = zero(b), copy(b), copy(b), zero(b), zero(b)
    for _ in 1:steps
        mul!(q, a, p)
        alpha = dot(r, r) / (dot(p, q) + 1)
        x .+= alpha .* p
        next .= r .- alpha .* q
        p .= next .+ dot(next, next) / (dot(r, r) + 1) .* p .+ 0.001 .* b
        r .= next .+ 0.001 .* b
    end
    return x
end

function moving_variance(xs, width)
    return map(1:(length(xs) - width + 1)) do i
        window = xs[i:(i + width - 1)]
        sum((window .- sum(window) / width).^2) / width
    end
end

function moving_variance!(xs, width)
    return map(1:(length(xs) - width + 1)) do i
        window = @view xs[i:(i + width - 1)]
        mean = sum(window) / width
        sum(x -> (x - mean)^2, window) / width
    end
end

function logistic_regression(features, labels, epochs)
    weights = zeros(size(features, 1))
    for _ in 1:epochs, j in eachindex(labels)
        x = features[:, j]
        error = 1 / (1 + exp(-dot(weights, x))) - labels[j]
        weights -= 0.01 * error * x
    end
    return weights
end

function logistic_regression!(features, labels, epochs)
    weights = zeros(size(features, 1))
    for _ in 1:epochs, j in eachindex(labels)
        x = @view features[:, j]
        error = 1 / (1 + exp(-dot(weights, x))) - labels[j]
        weights .-= 0.01 * error .* x
    end
    return weights
end

function potential_and_pull(bodies)
    potential, pull = 0.0, zeros(4)
    for i in eachindex(bodies), j in 1:(i - 1)
        offset = bodies[i] - bodies[j]
        r = norm(offset) + 0.1
        potential, pull = potential - 1 / r, pull + offset / r^3
    end
    return [potential; pull]
end

function potential_and_pull!(bodies)
    potential, pull, offset = 0.0, zeros(4), zeros(4)
    for i in eachindex(bodies), j in 1:(i - 1)
        r = norm(offset .= bodies[i] .- bodies[j]) + 0.1
        potential -= 1 / r
        pull .+= offset ./ r^3
    end
    return [potential; pull]
end

function markov_chain(step, n)
    product = one(step)
    for _ in 1:n
        product = (product * step + transpose(product)) / 3
    end
    return product
end

function markov_chain!(step, n)
    product, next = one(step), zero(step)
    for _ in 1:n
        mul!(next, product, step)
        next .= (next .+ transpose(product)) ./ 3
        product, next = next, product
    end
    return product
end

function wave(n, steps)
    before, now = sin.(1:n), sin.(1:n)
    for _ in 1:steps
        before, now = now,
            2 * now - before + 0.1 * (circshift(now, 1) + circshift(now, -1) - 2 * now)
    end
    return sum(now)
end

function wave!(n, steps)
    before, now, left, right = sin.(1:n), sin.(1:n), zeros(n), zeros(n)
    for _ in 1:steps
        circshift!(left, now, 1)
        circshift!(right, now, -1)
        before .= 2 .* now .- before .+ 0.1 .* (left .+ right .- 2 .* now)
        before, now = now, before
    end
    return sum(now)
end

tour_length(cities, tour) = sum(abs, diff(cities[tour]))

function shorten_tour(cities, tries)
    rng, tour = Xoshiro(2), collect(eachindex(cities))
    for _ in 1:tries
        candidate = copy(tour)
        reverse!(candidate, minmax(rand(rng, eachindex(tour)), rand(rng, eachindex(tour)))...)
        tour_length(cities, candidate) < tour_length(cities, tour) - 1.0e-9 && (tour = candidate)
    end
    return tour
end

function shorten_tour!(cities, tries)
    rng, tour, candidate = Xoshiro(2), collect(eachindex(cities)), zeros(Int, length(cities))
    total(order) = sum(i -> abs(cities[order[i]] - cities[order[i - 1]]), 2:length(order))
    for _ in 1:tries
        copyto!(candidate, tour)
        reverse!(candidate, minmax(rand(rng, eachindex(tour)), rand(rng, eachindex(tour)))...)
        total(candidate) < total(tour) - 1.0e-9 && copyto!(tour, candidate)
    end
    return tour
end

@noinline energy(signal) = sum(abs2, signal)

function half_energies(xs, rounds)
    total = 0.0
    for gain in 1:rounds
        scaled = gain * xs
        total += energy(@view scaled[1:2:end]) - energy(@view scaled[2:2:end])
    end
    return total
end

function half_energies!(xs, rounds)
    total, scaled = 0.0, similar(xs)
    for gain in 1:rounds
        scaled .= gain .* xs
        total += energy(@view scaled[1:2:end]) - energy(@view scaled[2:2:end])
    end
    return total
end

function trajectory(n)
    u, states = [1.0, 0.0, 0.0], Vector{Float64}[]
    for step in 1:n
        u = u + 0.001 * lorenz(u + 0.0005 * lorenz(u))
        step % 100 == 0 && push!(states, u)
    end
    return states
end

function trajectory!(n)
    u, v, k, states = [1.0, 0.0, 0.0], zeros(3), zeros(3), Vector{Float64}[]
    for step in 1:n
        v .= u .+ 0.0005 .* lorenz!(k, u)
        u .+= 0.001 .* lorenz!(k, v)
        step % 100 == 0 && push!(states, copy(u))
    end
    return states
end

const POINTS = rand(Xoshiro(4), 4, 5000)
const COLUMNS = [POINTS[:, j] for j in 1:500]
const SAMPLES = rand(Xoshiro(5), 200_000)

# Each program's name, its two versions, and their arguments.
const PROGRAMS = [
    ("random_walk", random_walk, random_walk!, (200_000,)),
    ("runge_kutta", runge_kutta, runge_kutta!, (200_000,)),
    ("nearest_centres", nearest_centres, nearest_centres!, (POINTS, 20)),
    ("close_pairs", close_pairs, close_pairs!, (COLUMNS,)),
    ("relax", relax, relax!, (300, 50)),
    ("power_iteration", power_iteration, power_iteration!, (POINTS * POINTS', 200_000)),
    ("blocks", xs -> sum(block_sum, xs), blocks!, (1.0:500_000,)),
    (
        "conjugate_gradient",
        conjugate_gradient,
        conjugate_gradient!,
        (Matrix(SymTridiagonal(fill(2.0, 16), fill(-0.5, 15))), SAMPLES[1:16], 50_000),
    ),
    ("moving_variance", moving_variance, moving_variance!, (SAMPLES, 24)),
    (
        "logistic_regression",
        logistic_regression,
        logistic_regression!,
        (POINTS, SAMPLES[1:5000], 40),
    ),
    ("potential_and_pull", potential_and_pull, potential_and_pull!, (COLUMNS,)),
    ("markov_chain", markov_chain, markov_chain!, (fill(0.4, 5, 5), 100_000)),
    ("wave", wave, wave!, (100_000, 40)),
    ("shorten_tour", shorten_tour, shorten_tour!, (SAMPLES[1:30], 100_000)),
    ("half_energies", half_energies, half_energies!, (SAMPLES[1:32], 300_000)),
    ("trajectory", trajectory, trajectory!, (200_000,)),
]
