# Six kinds of loop in which stock Julia allocates, or checks a barrier, in every iteration.

mutable struct Tally
    sum::Float64
    count::Int
end

mutable struct Scored
    name::String
    score::Float64
end

mutable struct Point
    x::Float64
    y::Float64
end

@noinline add!(tally::Tally, x) = (tally.sum += x; tally.count += 1; nothing)

function callee(xs)
    total = 0.0
    for x in xs
        tally = Tally(0.0, 0)
        add!(tally, x)
        total += tally.sum / tally.count
    end
    return total
end

function reference_field(xs, name)
    for x in xs
        scored = Scored(name, x)
        scored.score < 0 && return scored
    end
    return nothing
end

function carried(xs)
    point = Point(0.0, 0.0)
    for x in xs
        point = Point(point.x + x, point.y - x)
    end
    return point
end

function rare_escape(xs, out)
    for x in xs
        tally = Tally(x, 1)
        tally.sum < 0 && push!(out, tally)
    end
    return out
end

function scratch_vector(xs, k)
    total = 0.0
    for x in xs
        scratch = Vector{Float64}(undef, k)
        for j in 1:k
            @inbounds scratch[j] = x * j
        end
        for j in 1:k
            @inbounds total += scratch[j]
        end
    end
    return total
end

function one_parent(destination::Vector{String}, source::Vector{String})
    n = length(source)
    @inbounds for i in 1:n
        destination[i] = source[n + 1 - i]
    end
    return destination
end

# Each function, with its arguments for `n` iterations.
const LOOPS = [
    callee => n -> (ones(n),),
    reference_field => n -> (ones(n), "a"),
    carried => n -> (ones(n),),
    rare_escape => n -> (ones(n), Tally[]),
    scratch_vector => n -> (ones(n), 8),
    one_parent => n -> (fill("a", n), string.(1:n)),
]
