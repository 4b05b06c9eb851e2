# Preemption, and collections on other threads. Run with one default and one interactive thread:
# the work runs on the first and this file on the second.

include("common.jl")

const NAMES = [Symbol(:x, i) for i in 1:24]

# Each of these is defined three times: plain, after a point, and cancellable.
const BODIES = (
    integers = quote
        $((:($x = UInt(n + $i)) for (i, x) in enumerate(NAMES))...)
        for _ in 1:n
            $((:($x = scramble($x) ⊻ $(NAMES[i % 24 + 1])) for (i, x) in enumerate(NAMES))...)
        end
        ($(NAMES...),)
    end,
    floats = quote
        total = 0.0
        for i in 1:(n ÷ 100), j in 1:2000
            total = muladd(total, 0.999, sqrt(i + j))
        end
        total
    end,
    # Nothing but this frame refers to them, and they are not used at any other safepoint.
    references = quote
        $((:($x = fresh(UInt($i))) for (i, x) in enumerate(NAMES))...)
        CHECK
        total = UInt(n)
        for _ in 1:n
            $((:(total = scramble(total) + @inbounds $x[total % 2 + 1]) for x in NAMES)...)
        end
        total
    end,
    chasing = quote
        first = ring(1000)
        CHECK
        link, total = first, UInt(0)
        for _ in 1:(20n)
            link = link.next
            total = scramble(total) + link.value
        end
        total
    end,
    calls = quote
        x = UInt(n)
        for _ in 1:(10n)
            x = helper(x)
        end
        x
    end,
    recursion = :(fib(n ÷ 150_000 + 16)),
    allocation = :(build_nodes(5n).value),
)

@noinline fresh(value) = [value, value + 1]
@noinline helper(x) = scramble(x)

mutable struct Link
    value::UInt
    next::Link
    Link(value) = (link = new(value); link.next = link)
end

@noinline function ring(n)
    first = Link(0)
    for value in 1:n
        link = Link(value)
        link.next, first.next = first.next, link
    end
    return first
end

struct Node
    value::UInt
    next::Union{Nothing, Node}
end

const SHARED = quote
    fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
    @noinline function build_nodes(n)
        list = Node(1, nothing)
        for i in 1:n
            list = Node(scramble(list.value), i % 100 == 0 ? nothing : list)
        end
        return list
    end
end

function version(body, style)
    home = Module()
    Core.eval(home, :(using RustLowering; using Main: scramble, fresh, helper, ring, Node))
    check = style === :point ? :(@cancel_check) : nothing
    statements = Meta.isexpr(body, :block) ? replace(body.args, :CHECK => check) : [body]
    definitions = Expr(:block, SHARED.args..., :(work(n) = ($check; $(statements...))))
    Core.eval(home, style === :cancellable ? :(@cancellable $definitions) : definitions)
    work = invokelatest(getglobal, home, :work)
    invokelatest(work, 1)
    return n -> invokelatest(work, n)
end

# Runs `work` while `disturb` is called every 200 us. Returns its result, and how often a task that
# shares its thread got to run.
function disturbed(work, disturb)
    turns, done = Ref(0), Ref(false)
    worker = Threads.@spawn :default begin
        Threads.@spawn :default while !done[]
            turns[] += 1
            # Reuses the memory of whatever has been freed.
            Base.donotdelete([fresh(UInt(0)) for _ in 1:50])
            turns[] % 16 == 1 && GC.gc(false)
            yield()
        end
        try
            work()
        finally
            done[] = true
        end
    end
    while !istaskdone(worker)
        disturb(worker)
        @ccall gc_safe = true usleep(200::Cuint)::Cint
    end
    return fetch(worker), turns[]
end

const N = 3_000_000

@testset "$name, $style" for (name, body) in pairs(BODIES), style in (:point, :cancellable)
    plain, work = version(body, :plain), version(body, style)
    expected = plain(N)
    # Trap 8. On a busy machine the work may end before the first request.
    @test any(1:20) do _
        result, turns = disturbed(() -> work(N), preempt!)
        @test result === expected
        turns > 0
    end
    name === :recursion && continue
    # If the collection waited for the loop, this would never end.
    source, started = CancellationTokenSource(), Threads.Atomic{Bool}(false)
    worker = Threads.@spawn :default under(() -> (started[] = true; work(2^50)), source)
    while !started[]
        GC.safepoint()
    end
    for _ in 1:3
        @ccall gc_safe = true usleep(5000::Cuint)::Cint
        GC.gc(false)
    end
    @test !istaskdone(worker)
    cancel!(source)
    @test_throws TaskFailedException wait(worker)
    @test worker.result isa CancellationRequest
end

@testset "preemption waits for a lock, and leaves the task as it was" begin
    work, guard = version(BODIES.integers, :point), Threads.SpinLock()
    @test disturbed(() -> @lock(guard, work(N)), preempt!)[2] == 0
    @test disturbed(() -> (work(N); current_task().sticky), preempt!)[1] === false
    @test !preempt!(Task(() -> nothing))
end
