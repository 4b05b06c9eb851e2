# Runs in a child process, since a fault here would corrupt the heap.

using InteractiveUtils: code_llvm
using RustLowering
using Test

include("loops.jl")

@noinline function bytes(f::F, arguments::Vararg{Any, N}) where {F, N}
    return @allocated Base.donotdelete(f(arguments...))
end

# The bytes for each further iteration. Up to 64 small objects wait to be given back together.
function growth(f, arguments)
    bytes(f, arguments(1000)...)
    return (bytes(f, arguments(9000)...) - bytes(f, arguments(1000)...)) ÷ 8000
end

@testset "no allocation in each iteration: $f" for (f, arguments) in LOOPS
    @test growth(f, arguments) == 0
end

@testset "the loops' results" begin
    xs = [1.0, -2.0, 3.0, -4.0]
    @test callee(xs) == -2
    @test reference_field(xs, "a").score == -2
    @test (carried(xs).x, carried(xs).y) == (-2, 2)
    @test [tally.sum for tally in rare_escape(xs, Tally[])] == [-2, -4]
    @test scratch_vector(xs, 3) == -12
    @test scratch_vector(xs, 0) == 0
    @test_throws ArgumentError scratch_vector(xs, -1)
    @test scratch_vector(Float64[], -1) == 0
end

@testset "one barrier, before the loop" begin
    ir = sprint(io -> code_llvm(io, one_parent, Tuple{Vector{String}, Vector{String}}))
    @test count(r"call .*queue_(gc_)?root", ir) == 1
    old = fill("a", 100)
    foreach(_ -> GC.gc(), 1:3)
    @noinline fill_young!(parent) = (one_parent(parent, string.(1:100)); WeakRef(parent[1]))
    first_child = fill_young!(old)
    foreach(_ -> GC.gc(false), 1:2)
    @test first_child.value === "100"
    @test old == string.(100:-1:1)
end

mutable struct Box
    value::Any
end

@noinline peek(tally) = tally.count
const KEPT = Any[]

@testset "a callee from an earlier batch" begin
    @test peek(Tally(0.0, 1)) == 1
    @eval peeks(n) = sum(peek(Tally(0.0, i)) for i in 1:n)
    @test @invokelatest(growth(@invokelatest(Main.peeks), tuple)) == 0
end

@noinline visit(tally) = tally.count
visits(n) = (
    total = 0;
    for i in 1:n
        total += visit(Tally(0.0, i))
    end;
    total
)
@test growth(visits, tuple) == 0
@noinline visit(tally) = (push!(KEPT, tally); tally.count)

@testset "a callee that is redefined to capture" begin
    @test visits(3) == 6
    @test [tally.count for tally in KEPT] == [1, 2, 3]
end

@noinline ping(tally, n) = n == 0 ? tally.count : pong(tally, n - 1)
@noinline pong(tally, n) = n == 0 ? -tally.count : ping(tally, n - 1)
@noinline tick(tally, n) = n == 0 ? tally.count : tock(tally, n - 1)
@noinline tock(tally, n) = n == 0 ? (push!(KEPT, tally); 0) : tick(tally, n - 1)
through(f::F, n) where {F} = (
    total = 0;
    for i in 1:n
        total += f(Tally(0.0, i), i & 3)
    end;
    total
)

@testset "callees that call each other" begin
    @test growth(through, n -> (ping, n)) == 0
    empty!(KEPT)
    @test through(tick, 5) == 6
    @test [tally.count for tally in KEPT] == [1, 3, 5]
end

function compare_with_previous(n)
    previous, same = Tally(0.0, 0), 0
    for i in 1:n
        tally = Tally(0.0, i)
        same += (tally === previous) + (objectid(tally) == objectid(previous))
        same += peek(previous) != i - 1
        previous = tally
    end
    return same
end

function best_of(xs)
    best = Tally(-Inf, 0)
    for (i, x) in enumerate(xs)
        candidate = Tally(0.0, i)
        add!(candidate, x)
        candidate.sum > best.sum && (best = candidate)
    end
    return best
end

@testset "identity" begin
    @test compare_with_previous(10) == 0
    best = best_of([1.0, 5.0, 2.0, 3.0])
    @test (best.sum, best.count) == (5, 3)
    @test growth(best_of, n -> (ones(n),)) == 0
end

@noinline function watched(n, finalized)
    references = WeakRef[]
    for i in 1:n
        tally = Tally(0.0, i)
        i % 3 == 0 && finalizer(dead -> push!(finalized, dead.count), tally)
        i % 4 == 0 && push!(references, WeakRef(tally))
        peek(tally)
    end
    return [
        reference.value === nothing ? 4i : reference.value.count
        for (i, reference) in enumerate(references)
    ]
end

@testset "finalizers and weak references" begin
    finalized = Int[]
    @test watched(13, finalized) == [4, 8, 12]
    GC.gc()
    GC.gc()
    @test sort(finalized) == [3, 6, 9, 12]
end

@noinline element(vector, i) = vector[i]

function out_of_bounds(n, k)
    errors = BoundsError[]
    for i in 1:n
        try
            element(fill(i, k), isodd(i) ? k + 1 : k)
        catch error
            push!(errors, error)
        end
    end
    return [error.a for error in errors]
end

@testset "a callee throws the scratch vector, and the loop goes on" begin
    @test out_of_bounds(6, 2) == [[1, 1], [3, 3], [5, 5]]
end

@noinline peek_after_switching(tally) = (yield(); tally.count)
function switching(first)
    return count(i -> peek_after_switching(Tally(0.0, i)) == i, first:(first + 99))
end

@testset "tasks that run one loop, on several threads" begin
    @test fetch.([Threads.@spawn switching(1000task) for task in 1:8]) == fill(100, 8)
end

@noinline holds(box, reference) = (GC.gc(false); GC.gc(false); box.value === reference.value)
function aging(n)
    intact = 0
    for i in 1:n
        child = Tally(0.0, i)
        intact += holds(Box(child), WeakRef(child))
    end
    return intact
end

@testset "a reused object grows old and gets young children" begin
    @test aging(8) == 8
end

function gc_bits(@nospecialize(object))
    address = @ccall jl_value_ptr(object::Any)::Ptr{UInt}
    return GC.@preserve object unsafe_load(address, 0) & 3
end

# To check a value against this type allocates, and `new` checks it after it has made the object.
@eval mutable struct Checked
    first::Tuple{Ref{T}, Ref{>:T}, Vector{<:S}, Vector{<:S}} where {T, S}
    child::Tally
    @inline Checked(@nospecialize(first), child) = $(Expr(:new, :Checked, :first, :child))
end

@noinline function lacks_barrier(parent::Checked)
    lacks = gc_bits(parent) == 3 && gc_bits(parent.child) & 1 == 0
    lacks && (parent.child = Tally(0.0, 0))
    return lacks
end

@noinline new_tally(i) = Tally(0.0, i)
function checked_fields(first, collections)
    faults, last = 0, Base.gc_num().pause + collections
    while Base.gc_num().pause < last
        child = new_tally(faults)
        # When this fills the heap, it is the next allocation that collects.
        Base.donotdelete(Base._string_n(2^20))
        faults += lacks_barrier(@inline Checked(first[], child))
    end
    return faults
end

@testset "a collection comes while a reused object is being filled in" begin
    @test checked_fields(Ref{Any}((Ref(1), Ref{Real}(1), [1], [1.0])), 20) == 0
end

# It is stored inline, and its one word is copied into a box as an integer.
struct Wrapper
    tally::Tally
end

struct Nest
    wrapper::Wrapper
    next::Nest
    Nest(wrapper) = new(wrapper)
end

@noinline nest(i) = Nest(Wrapper(Tally(0.0, i)))
@noinline collect_young() = GC.gc(false)
function last_wrapper(n, wanted)
    i = 0
    while true
        i += 1
        collect_young()
        boxed = wanted ? nest(i).wrapper : "none"
        i == n && return boxed
    end
end

@testset "a reference that is copied as plain bytes" begin
    boxed = @invokelatest last_wrapper(5, true)
    @test gc_bits(boxed) != 3 || gc_bits(boxed.tally) & 1 == 1
    @test boxed.tally.count == 5
end

# An atomic access reads the wrapper as an integer.
mutable struct Shared
    @atomic wrapper::Wrapper
end

const SPARE = Wrapper(Tally(0.0, 0))
@noinline read_out(shared) = (@atomic shared.wrapper).tally
@noinline swap_out(shared) = (@atomicswap shared.wrapper = SPARE).tally
@noinline replace_out(shared) = (@atomicreplace shared.wrapper SPARE => SPARE).old.tally
function taken_out(take::F, n) where {F}
    kept = Tally[]
    for i in 1:n
        push!(kept, take(Shared(Wrapper(Tally(0.0, i)))))
    end
    return [tally.count for tally in kept]
end

@testset "a reference leaves its holder by $take" for take in (read_out, swap_out, replace_out)
    @test taken_out(take, 3) == [1, 2, 3]
end

mutable struct Shelf
    items::Vector{String}
end

# LLVM finds that `chosen` is `first`, but not that the type assertion must then fail.
function fill_chosen(first, second, out, item, n)
    chosen = ifelse(Base.inferencebarrier(true)::Bool, first, second)
    for i in 1:n
        @inbounds out[i] = item
        @inbounds (chosen::Shelf).items[i] = item
    end
    return out
end

@testset "a parent is found only behind the test of its owner's type" begin
    @test_throws TypeError fill_chosen(Ref(24), Shelf([""]), [""], "a", 1)
    @test fill_chosen(Shelf([""]), Ref(24), [""], "a", 1) == ["a"]
end

function varying_sizes(sizes)
    total = 0
    for size in sizes
        scratch = Vector{Any}(undef, size)
        total += count(i -> isassigned(scratch, i), 1:size)
        fill!(scratch, size)
        total += 100 * element(scratch, size)::Int
    end
    return total
end

@testset "a vector of references starts out unassigned, at any size" begin
    @test varying_sizes([2, 2, 500, 500, 3, 2]) == 100 * 1009
end

function large_scratch(n, size)
    total = 0
    for _ in 1:n
        total += element(ones(UInt8, size), size)
    end
    return total
end

@testset "a vector of any size is reused" begin
    @test large_scratch(3, 10) == 3
    # A collection would empty the tape.
    GC.enable(false)
    @test bytes(large_scratch, 3, 2^20) < 2 * 2^20
    @test bytes(large_scratch, 3, 2^25) < 2 * 2^25
    GC.enable(true)
end

# Both fields always agree in an object that the program can see.
@cancellable function until_cancelled(kept, x)
    i = 0
    while true
        tally = Tally(0.0, i += 1)
        add!(tally, x * (i + 1))
        i & 0xffff == 0 && push!(kept, tally)
    end
end

function carried_until_cancelled()
    point = Point(0.0, 0.0)
    try
        @cancellable while true
            point = Point(point.x + 1, point.y - 1)
        end
    catch error
        error isa CancellationRequest || rethrow()
    end
    return point
end

# The handler is inside the loop, so the loop goes on after each cancellation.
function checked_each_round(n, kept)
    for i in 1:n
        tally = Tally(0.0, i)
        try
            isodd(i) && push!(kept, tally)
            @cancel_check
        catch error
            i == 2 && push!(kept, tally)
        end
        peek(tally)
    end
    return [tally.count for tally in kept]
end

@testset "a cancellation that lands in the loop" begin
    for _ in 1:10
        kept = Tally[]
        @test_throws CancellationRequest with_timeout(() -> until_cancelled(kept, 1.0), 0.02)
        @test [tally.count for tally in kept] == 0x00010000 .* (1:length(kept)) .+ 1
        @test all(tally -> tally.sum == tally.count, kept)

        source = CancellationTokenSource()
        timer = Threads.@spawn (Libc.systemsleep(0.01); cancel!(source))
        point = Base.ScopedValues.with(
            carried_until_cancelled,
            CANCEL_TOKEN => CancellationToken(source),
        )
        wait(timer)
        @test point.x == -point.y
    end
    source = CancellationTokenSource()
    cancel!(source)
    Base.ScopedValues.with(CANCEL_TOKEN => CancellationToken(source)) do
        @test checked_each_round(6, Tally[]) == [1, 2, 3, 5]
    end
end

function check_each(sources)
    for source in sources
        @cancel_check CancellationToken(source)
    end
    return nothing
end

@testset "each new token is checked" begin
    sources = [CancellationTokenSource() for _ in 1:4]
    @test check_each(sources) === nothing
    cancel!(sources[4])
    @test_throws CancellationRequest check_each(sources)
end

function carried_until_set(flag, started)
    point = Point(0.0, 0.0)
    started[] = true
    while !flag[]
        point = Point(point.x + 1, point.y - 1)
    end
    return point
end

@testset "a loop that waits for another thread does not hold up its collection" begin
    flag, started = Threads.Atomic{Bool}(false), Threads.Atomic{Bool}(false)
    setter = Threads.@spawn begin
        while !started[]
            GC.safepoint()
        end
        GC.gc(false)
        flag[] = true
    end
    point = carried_until_set(flag, started)
    wait(setter)
    @test point.x == -point.y
end
