# The copy of a cancellable nest can be stopped, and notices what happens at its polls.

using RustLowering
using Test

@cancellable function sweep!(a, n, rounds)
    for _ in 1:rounds, i in 1:n
        a[i] += 1
    end
end

@testset "it stops between two iterations" begin
    remarks = @pass_remarks "rust-bounds-checks" sweep!([1], 1, 1)
    @test !isempty(remarks) && all(remark -> remark.kind === :passed, remarks)
    for n in (3, 1000, 3_000_000)
        a = zeros(Int, n)
        @test_throws CancellationRequest with_timeout(() -> sweep!(a, n, typemax(Int)), 0.1)
        @test issorted(a; rev = true) && a[1] - a[end] <= 1 && a[1] > 0
    end
end

@testset "strips leave out no iteration" begin
    for (n, rounds) in ((5, 300_001), (1000, 3001), (1 << 17, 3), ((1 << 20) + 1, 2))
        a = zeros(Int, n)
        with_timeout(() -> sweep!(a, n, rounds), 100)
        @test all(==(rounds), a)
    end
end

mutable struct Holder
    values::Vector{Int}
    next::Holder
    Holder(values) = (holder = new(values); holder.next = holder)
end
const SHARED = Int[]

# Each goes on for ever. LLVM reads the size in front of the loop, and would read the data inside it.
@cancellable single!(h, a, n) = for i in 0:(typemax(Int) - 1)
    a[i % n + 1] += 1
end
@cancellable nested!(h, a, n) = for _ in 1:typemax(Int), i in 1:n
    a[i] += 1
end
@cancellable in_a_field!(h, a, n) = for _ in 1:typemax(Int), i in 1:n
    h.values[i] += 1
end
@cancellable function rotated!(h, a, n)
    i = 0
    while true
        i = i == n ? 1 : i + 1
        h.values[i] += 1
    end
end
@cancellable function linked!(h, a, n)
    i = 0
    while true
        i = i == n ? 1 : i + 1
        h.values[i] += 1
        h = h.next
    end
end
@cancellable function measured!(h, a, n)
    values = h.values
    count = length(values)
    for round in 1:typemax(Int), i in 1:count
        isodd(round + i) && (values[i] += 1)
    end
end
@cancellable storing!(h, a, n) = for i in 0:(typemax(Int) - 1)
    a[i % n + 1] += 1
    i & 1023 == 0 && (h.next = Holder(a))
end
@cancellable allocating!(h, a, n) = for i in 0:(typemax(Int) - 1)
    a[i % n + 1] += 1
    i & 1023 == 0 && (h.next = Holder([i]))
end
@cancellable function barriers!(h, a, n)
    for round in 0:(typemax(Int) - 1)
        a[round % n + 1] += 1
        for i in 1:(round & 63)
            h.next = h.next.next
        end
    end
end
@cancellable function popped!(h, a, n)
    values = h.values
    pop!(values)
    for i in 0:(typemax(Int) - 1)
        isodd(i) && (values[i % (n - 1) + 1] += 1)
    end
end
@cancellable constant!(h, a, n) = for i in 0:(typemax(Int) - 1)
    SHARED[i % n + 1] += 1
end
function explicit!(h, a, n)
    for i in 0:(typemax(Int) - 1)
        h.values[i % n + 1] += 1
        @cancel_check
    end
end
@cancellable function reading(h, a, n)
    for i in 0:(typemax(Int) - 1)
        h.values[i % n + 1] < 0 && error("read outside the array")
    end
end

# Runs the loop on this thread, and calls `meanwhile` when it is preempted. Returns what ended it.
function preempted(meanwhile, loop, arguments...)
    source, is_running = CancellationTokenSource(), Threads.Atomic{Bool}(false)
    precompile(loop, typeof.(arguments))
    task = Base.ScopedValues.with(CANCEL_TOKEN => CancellationToken(source)) do
        @task invokelatest(loop, arguments...)
    end
    # It never yields, so it keeps the other thread to itself.
    preempter = Threads.@spawn while !istaskdone(task)
        is_running[] = true
        Libc.systemsleep(0.005)
        preempt!(task)
        GC.safepoint()
    end
    while !is_running[]
        GC.safepoint()
    end
    schedule(task)
    foreach(_ -> yield(), 1:4)
    @test istaskstarted(task) && !istaskdone(task)
    meanwhile()
    foreach(_ -> yield(), 1:4)
    cancel!(source)
    wait(task; throw = false)
    wait(preempter)
    return task.result
end

@testset "another task gives the array less memory: $loop" for loop in (
        single!,
        nested!,
        in_a_field!,
        rotated!,
        linked!,
        measured!,
        storing!,
        allocating!,
        barriers!,
        popped!,
        constant!,
        explicit!,
        reading,
    )
    # An access past the array's new end lands in the rest of the pool.
    n, pool = 1000, fill!(Memory{Int}(undef, 1000), -1 << 60)
    setfield!(SHARED, :ref, memoryref(fill!(Memory{Int}(undef, n), 0)))
    setfield!(SHARED, :size, (n,))
    ended = preempted(loop, Holder(SHARED), SHARED, n) do
        pool[1:10] .= 0
        setfield!(SHARED, :ref, memoryref(pool))
        setfield!(SHARED, :size, (10,))
        GC.gc(false)
    end
    @test ended isa Union{BoundsError, CancellationRequest}
    @test all(==(-1 << 60), pool[11:end])
end
