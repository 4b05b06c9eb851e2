# Temporaries that cross calls. It runs with RUSTLOWERING_POISON=1.

using LinearAlgebra
using RustLowering
using Test

@noinline bytes(f::F, n) where {F} = @allocated Base.donotdelete(f(n))

# The bytes for 1000 more iterations. A collection would empty the tape.
function growth(f)
    f(100)
    GC.enable(false)
    f(100)
    more = bytes(f, 2000) - bytes(f, 1000)
    GC.enable(true)
    return more
end

# The sum of `f(i, a)` for `i` up to its argument.
summing(f::F) where {F} = n -> begin
    total, a = 0.0, [1.0, 2.0, 3.0]
    for i in 1:n
        total += f(i, a)
    end
    total
end

mutable struct Counter
    count::Int
end

const DOUBLING = Matrix(2.0I, 3, 3)

@noinline third(vector) = vector[3]
@noinline triple(i) = [i, 2i, 3i]
@noinline distance(a, b) = sum(abs, a - b)
@noinline count_up!(counter) = counter.count += 1

# Each has the sum for 1 to 10.
const DROPPED = [
    "a literal in a callee" => ((i, _) -> third(triple(i)), 165),
    "a difference" => ((i, a) -> third(i * a - a), 135),
    "a sum of three" => ((i, a) -> third(a + i * a + a), 225),
    "a copy" => ((i, a) -> third(copy(a)), 30),
    "a slice" => ((i, a) -> third(a[end:-1:1]), 10),
    "a broadcast" => ((i, a) -> third(a .* i .+ 1), 175),
    "a comprehension" => ((i, a) -> third([i + x for x in a]), 85),
    "a native method" => ((i, _) -> third(reverse(collect(i:(i + 2)))), 55),
    "garbage in a callee with no loop" => ((i, a) -> distance(a, i * a), 270),
    "a view" => ((i, a) -> third(view(i * a, 3:-1:1)), 55),
    "a product by BLAS" => ((i, a) -> third(DOUBLING * (i * a)), 330),
    "a raw pointer" => ((i, a) -> (b = i * a; GC.@preserve b unsafe_load(pointer(b), 3)), 165),
    "a mutable argument" => ((i, _) -> count_up!(Counter(i)), 65),
    "a large array" => ((i, _) -> third(fill(i, 10_000) .+ 1), 65),
]

@testset "$name" for (name, (f, total)) in DROPPED
    @test growth(summing(f)) == 0
    @test summing(f)(10) == total
end

@noinline slope(u) = [u[2], -u[1]]

function rotated(n)
    u = [1, 0]
    for _ in 1:n
        u = u .+ (slope(u) .- u)
    end
    return u
end

function fibonacci(n)
    older, newer = view([0], 1:1), view([1], 1:1)
    for _ in 1:n
        older, newer = newer, view(older + newer, 1:1)
    end
    return older[1]
end

@testset "a value that is carried round the loop" begin
    @test growth(rotated) == growth(fibonacci) == 0
    @test (rotated(5), rotated(6), fibonacci(30)) == ([0, -1], [-1, 0], 832_040)
end

function every_hundredth(n)
    u, kept = [0], Vector{Int}[]
    for i in 1:n
        u = u .+ third(triple(1))
        i % 100 == 0 && push!(kept, u)
    end
    return kept
end

@testset "only what is stored is left to the collector" begin
    @test every_hundredth(300) == [[300], [600], [900]]
    @test growth(every_hundredth) < 4000
end

const KEPT = Vector{Int}[]
keep_triple(i) = (push!(KEPT, triple(i)); nothing)
call_back(i) = ccall(@cfunction(keep_triple, Cvoid, (Int,)), Cvoid, (Int,), i)
in_task(i) = wait(@async keep_triple(i))

@testset "code that the loop cannot see keeps an object: $f" for f in (call_back, in_task)
    empty!(KEPT)
    @test summing((i, _) -> (a = triple(i); f(i); third(a)))(4) == 30
    @test KEPT == triple.(1:4)
end

# Each call of these may move the task to another thread.
@noinline pause() = yield()
@noinline fail_after_pause(i) = (yield(); isodd(i) && error("odd"))
function wandering(n)
    u = [0]
    for i in 1:n
        before = triple(i)
        pause()
        try
            fail_after_pause(i)
        catch
            u = u .+ 1
        end
        u = u .+ (third(before) - 3i + 1)
    end
    return u[1]
end

@testset "tasks that move between threads" begin
    @test fetch.([Threads.@spawn wandering(200) for _ in 1:6]) == fill(300, 6)
end

# The elements of `u` agree whenever the program can see it.
function until_cancelled()
    u = [0, 0, 0]
    try
        @cancellable while true
            u = u .+ triple(1) .- triple(1) .+ 1
        end
    catch error
        error isa CancellationRequest || rethrow()
    end
    return u
end

@testset "a cancellation leaves nothing to be used twice" begin
    results = Vector{Int}[]
    for round in 1:20
        source = CancellationTokenSource()
        timer = Threads.@spawn (Libc.systemsleep(round / 5000); cancel!(source))
        token = CancellationToken(source)
        push!(results, Base.ScopedValues.with(until_cancelled, CANCEL_TOKEN => token))
        wait(timer)
        @test rotated(6) == [-1, 0]
    end
    @test all(u -> allequal(u) && u[1] >= 0, results)
    @test allunique(objectid.(results))
end

struct Amount
    value::Int
end

Base.:+(a::Amount, b::Amount) = Amount(a.value + b.value)
const AMOUNTS = summing((i, _) -> (a = fill(Amount(i), 3); third(a + a + a).value))

@testset "a method that was specialised for a loop" begin
    @test growth(AMOUNTS) == 0
    @test AMOUNTS(10) == 165
end

Base.:+(a::Amount, b::Amount) = Amount(a.value - b.value)

@testset "the same, after a method that it calls is redefined" begin
    @test AMOUNTS(10) == -55
end

# The program is wrong: nothing preserves the array.
@noinline address_of_triple(i) = (third(triple(i)); pointer(triple(i)))

@testset "poison shows a use after release" begin
    @test summing((i, _) -> unsafe_load(address_of_triple(i)) == i)(10) < 10
end
