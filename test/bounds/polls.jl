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
        @test_throws CancellationRequest with_timeout(() -> sweep!(a, n, typemax(Int)), 0.2)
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

@testset "a task that runs between two strips shrinks the array" begin
    n = 3_000_000
    a = zeros(Int, n)
    sweeper = @task with_timeout(() -> sweep!(a, n, typemax(Int)), 60)
    is_running = Threads.Atomic{Bool}(false)
    # It never yields, so it keeps the other thread to itself.
    Threads.@spawn while !istaskdone(sweeper)
        is_running[] = true
        Libc.systemsleep(0.01)
        preempt!(sweeper)
        GC.safepoint()
    end
    while !is_running[]
        GC.safepoint()
    end
    schedule(sweeper)
    while a[1] == 0
        yield()
    end
    @test !istaskdone(sweeper)
    resize!(a, 10)
    timedwait(() -> istaskdone(sweeper), 60)
    @test sweeper.result isa BoundsError
end
