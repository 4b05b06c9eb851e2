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

@testset "a task that runs at a poll shrinks the array" begin
    for n in (1000, 3_000_000)
        a = zeros(Int, n)
        sweeper = @async with_timeout(() -> sweep!(a, n, typemax(Int)), 20)
        Threads.@spawn while !istaskdone(sweeper)
            Libc.systemsleep(0.01)
            RustLowering.preempt!(sweeper)
            yield()
        end
        while a[1] == 0
            yield()
        end
        resize!(a, 10)
        @test_throws "BoundsError" wait(sweeper)
    end
end
