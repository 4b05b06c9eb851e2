# Small programs in everyday style. Some allocate in their loops in ways that can be avoided, and some
# do not. Each takes no argument and returns a checksum.

# A fixed stream of numbers in [0, 1), the same in every process.
mutable struct Stream
    state::UInt64
end
function uniform!(stream::Stream)
    stream.state = stream.state * 0x5851f42d4c957f2d + 0x14057b7ef767814f
    return (stream.state >> 11) * 2.0^-53
end
samples(n) = (stream = Stream(1); [uniform!(stream) for _ in 1:n])

const NUMBERS = samples(200_000)
const WORDS = [string(floor(Int, 5000x); base = 16) for x in NUMBERS]

function lorenz(u)
    return [10 * (u[2] - u[1]), u[1] * (28 - u[3]) - u[2], u[1] * u[2] - 8 / 3 * u[3]]
end

function runge_kutta()
    u, h = [1.0, 0.0, 0.0], 1.0e-4
    for _ in 1:50_000
        k1 = lorenz(u)
        k2 = lorenz(u .+ h / 2 .* k1)
        u .+= h .* k2
    end
    return sum(u)
end

function moving_median()
    total = 0.0
    for i in 1:100_000
        window = NUMBERS[i:(i + 8)]
        for j in 2:9, k in j:-1:2
            window[k] < window[k - 1] || break
            window[k], window[k - 1] = window[k - 1], window[k]
        end
        total += window[5]
    end
    return total
end

function k_means()
    centres = collect(0.05:0.1:1)
    counts = zeros(Int, length(centres))
    for x in NUMBERS
        distances = abs.(centres .- x)
        nearest = argmin(distances)
        counts[nearest] += 1
        centres[nearest] += (x - centres[nearest]) / counts[nearest]
    end
    return sum(centres)
end

function edit_distances()
    total = 0
    for i in 1:100_000
        a, b = codeunits(WORDS[i]), codeunits(WORDS[i + 1])
        row = collect(0:length(b))
        for (j, x) in enumerate(a)
            diagonal, row[1] = row[1], j
            for (k, y) in enumerate(b)
                diagonal, row[k + 1] = row[k + 1],
                    min(row[k] + 1, row[k + 1] + 1, diagonal + (x != y))
            end
        end
        total += row[end]
    end
    return total
end

mutable struct Hit
    distance::Float64
    sphere::Int
end

@noinline function intersect!(hit::Hit, x, y, spheres)
    for (index, (cx, cy, cz, radius)) in enumerate(spheres)
        depth = radius^2 - (x - cx)^2 - (y - cy)^2
        if depth > 0 && cz - sqrt(depth) < hit.distance
            hit.distance, hit.sphere = cz - sqrt(depth), index
        end
    end
    return nothing
end

function ray_casting()
    spheres = [(0.2i, 0.15i, 3.0 + i, 0.25) for i in 1:4]
    brightness = 0.0
    for x in 0:0.001:1, y in 0:0.001:1
        hit = Hit(Inf, 0)
        intersect!(hit, x, y, spheres)
        hit.sphere > 0 && (brightness += 1 / hit.distance)
    end
    return brightness
end

mutable struct State
    position::Float64
    energy::Float64
end

function annealing()
    stream = Stream(7)
    current = State(3.0, Inf)
    for step in 1:1_000_000
        x = current.position + uniform!(stream) - 0.5
        proposal = State(x, (x^2 - 1)^2 + x / 4)
        proposal.energy < current.energy + 100uniform!(stream) / step && (current = proposal)
    end
    return current.energy
end

mutable struct Reading
    sensor::String
    value::Float64
end

function outliers()
    found = Reading[]
    for _ in 1:10, (sensor, value) in zip(WORDS, NUMBERS)
        reading = Reading(sensor, 100value)
        reading.value > 99 && push!(found, reading)
    end
    return length(found)
end

const ORDER = sortperm(NUMBERS)
function permute_column()
    column = similar(WORDS)
    for _ in 1:10, (to, from) in enumerate(ORDER)
        column[to] = WORDS[from]
    end
    return hash(column[1000])
end

function word_counts()
    counts = Dict{String, Int}()
    for word in WORDS
        counts[word] = get(counts, word, 0) + 1
    end
    return maximum(values(counts))
end

sort_records() = sort!(
    [Reading(WORDS[i], NUMBERS[i]) for i in 1:50_000];
    by = r -> r.value,
)[1].value

mutable struct Tree
    left::Union{Nothing, Tree}
    right::Union{Nothing, Tree}
end
grow(depth) = depth == 0 ? Tree(nothing, nothing) : Tree(grow(depth - 1), grow(depth - 1))
nodes(tree) = tree === nothing ? 0 : 1 + nodes(tree.left) + nodes(tree.right)
binary_trees() = sum(_ -> nodes(grow(10)), 1:500)

function breadth_first()
    n = 100_000
    neighbours = [[ORDER[i] % n + 1, ORDER[n + i] % n + 1, i % n + 1] for i in 1:n]
    distance = fill(-1, n)
    distance[1] = 0
    queue = [1]
    while !isempty(queue)
        node = popfirst!(queue)
        for next in neighbours[node]
            distance[next] < 0 && (distance[next] = distance[node] + 1; push!(queue, next))
        end
    end
    return sum(distance)
end

function heat_equation()
    u = NUMBERS[1:64]
    for _ in 1:100_000
        next = copy(u)
        for i in 2:63
            next[i] = u[i] + (u[i - 1] - 2u[i] + u[i + 1]) / 4
        end
        u = next
    end
    return sum(u)
end

const PROGRAMS = [
    runge_kutta,
    moving_median,
    k_means,
    edit_distances,
    ray_casting,
    annealing,
    outliers,
    permute_column,
    word_counts,
    sort_records,
    binary_trees,
    breadth_first,
    heat_equation,
]
