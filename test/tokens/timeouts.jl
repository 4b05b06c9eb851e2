# `with_timeout`, and how it ends Base's own waits. A wait that is not ended hangs the test.

using Base.ScopedValues: with
using RustLowering
using Test

outcome(f) = try
    f()
catch error
    error
end
limited(f, seconds = 0.02) = outcome(() -> with_timeout(f, seconds))
timed_out(result) = result isa CancellationRequest && result.reason === :timeout
stopped(result) = timed_out(result) && result.result === nothing

function poll()
    while !iscancelled(CANCEL_TOKEN[])
        GC.safepoint()
    end
    RustLowering.throw_if_cancelled(CANCEL_TOKEN[])
end

@testset "with_timeout" begin
    @test @inferred(with_timeout(() -> 42, 100)) == 42
    @test with_timeout(() -> 42, Inf) == with_timeout(() -> 42, 1 // 1 * typemax(Int)) == 42
    @test_throws DomainError with_timeout(() -> sqrt(-1), 100)
    @test_throws ArgumentError with_timeout(() -> 1, -1)
    @test_throws ArgumentError with_timeout(() -> 1, NaN)
    @test stopped(limited(() -> error("never runs"), 0))
    started = time_ns()
    @test sprint(showerror, limited(poll, 0.05)) == "CancellationRequest: timeout after 0.05 s"
    @test time_ns() - started >= 0.05e9
    @test CANCEL_TOKEN[] === nothing

    @testset "limits nest" begin
        @test limited(() -> with_timeout(poll, 1000), 0.03).seconds == 0.03
        @test with_timeout(() -> (limited(poll).seconds, iscancelled(CANCEL_TOKEN[])), 1000) ==
            (0.02, false)
        source = CancellationTokenSource()
        inner() = with_timeout(() -> (cancel!(source); sleep(1000)), 1000)
        @test outcome(() -> with(inner, CANCEL_TOKEN => CancellationToken(source))).reason ===
            :cancelled
    end

    @testset "the deadline ends with the call" begin
        token = outcome(() -> with_timeout(() -> CANCEL_TOKEN[], 0.3))
        sleep(0.4)
        @test timed_out(token) || !iscancelled(token) # The first, if the machine stalled.
    end

    @testset "a late value" begin
        overrun() = while !iscancelled(CANCEL_TOKEN[])
            GC.safepoint()
        end
        @test limited(() -> (overrun(); 42), 0.2).result == Some{Any}(42)
        channel, guard = Channel{Int}(1), ReentrantLock()
        put!(channel, 7)
        @test limited(() -> (overrun(); take!(channel)), 0.2) == 7
        @test limited(() -> (overrun(); lock(guard)), 0.2) === nothing
        unlock(guard)
    end

    @testset "spawned tasks" begin
        @test stopped(limited(() -> fetch(Threads.@spawn poll())))
        @test stopped(limited(
            () -> Threads.@threads(
                for _ in 1:4
                    poll()
                end,
            ),
        ))
        finished = Threads.Atomic{Int}(0)
        child() = try
            sleep(1000)
        finally
            Threads.atomic_add!(finished, 1)
        end
        @test stopped(limited(
            () -> @sync(
                for _ in 1:50
                    Threads.@spawn child()
                    @async child()
                end,
            ),
            0.2,
        ))
        @test finished[] == 100
        failing() = @sync (Threads.@spawn(poll()); @async(error("real")))
        @test limited(failing, 0.2) isa CompositeException
    end
end

const CONSTANT = Threads.Condition()

@testset "plain waits" begin
    full, taken = Channel{Int}(1), Base.Semaphore(1)
    put!(full, 1)
    Base.acquire(taken)
    never = CancellationToken(CancellationTokenSource())
    process = run(`sleep 1000`; wait = false)
    waits = [
        () -> sleep(1000),
        () -> wait(Timer(1000)),
        () -> timedwait(() -> false, 1000),
        () -> take!(Channel(0)),
        () -> take!(Channel{Int}(1)),
        () -> fetch(Channel{Int}(1)),
        () -> wait(Channel{Int}(1)),
        () -> collect(Channel{Int}(1)),
        () -> put!(full, 2),
        () -> put!(Channel(0), 2),
        () -> wait(Task(() -> 1)),
        () -> fetch(Task(() -> 1)),
        () -> waitany([Task(() -> 1), Task(() -> 2)]),
        () -> wait(Base.Event()),
        () -> Base.acquire(taken),
        () -> @lock(CONSTANT, wait(CONSTANT)),
        () -> wait(process),
        () -> wait(never),
        () -> take!(Channel(1), never),
    ]
    try
        @testset "wait $index" for (index, block) in enumerate(waits)
            @test stopped(limited(block))
            @test stopped(fetch(Threads.@spawn limited(block)))
        end
    finally
        kill(process)
    end
    @test stopped(limited(() -> wait(Condition())))
    @test !islocked(CONSTANT) && isempty(CONSTANT)
    @test Base.n_avail(full) == 1 && take!(full) == 1

    @testset "a wait that begins after the deadline" begin
        @test stopped(limited(() -> (outcome(poll); Libc.systemsleep(0.05); sleep(1000))))
    end

    @testset "a shield lets cleanup wait" begin
        cleaned = Ref(false)
        cleanup() = (sleep(0.1); cleaned[] = true)
        @test stopped(limited(
            () -> try
                sleep(1000)
            finally
                with(cleanup, CANCEL_TOKEN => nothing)
            end,
            0.2,
        ))
        @test cleaned[]
    end

    @testset "other tasks are left alone" begin
        channel = Channel{Int}(0)
        bystander = Threads.@spawn take!(channel)
        @test stopped(limited(() -> take!(channel)))
        put!(channel, 5)
        @test fetch(bystander) == 5
    end
end

@testset "timeouts race with $size-item channels and lose nothing" for size in (0, 2)
    channel, items = Channel{Int}(size), 1500
    pause() = rand() < 0.3 ? sleep(0.001) : yield()
    consumers = map(1:4) do _
        Threads.@spawn begin
            taken, timeouts = Int[], 0
            while (item = limited(() -> take!(channel), 0.001 * rand())) isa
                    Union{Int, CancellationRequest}
                item isa Int ? push!(taken, item) : timeouts += 1
                yield()
            end
            taken, timeouts
        end
    end
    producers = map(1:2) do first
        Threads.@spawn for item in first:2:items
            while limited(() -> put!(channel, item), 0.001 * rand()) isa CancellationRequest
                yield()
            end
            pause()
        end
    end
    foreach(wait, producers)
    close(channel)
    results = fetch.(consumers)
    @test sort(mapreduce(first, vcat, results)) == 1:items
    @test sum(last, results) > 0
    @test !islocked(channel.cond_take)
end

@testset "nothing stays behind" begin
    watchers = RustLowering.Tokens.WATCHERS
    @test timedwait(() -> isempty(watchers.by_handle), 60) === :ok
end

@testset "a program that never yields keeps nothing of its timeouts" begin
    expire(count) = all(_ -> timed_out(limited(poll, 1.0e-5)), 1:count)
    live_sources() = (GC.gc(); GC.gc(); RustLowering.source_census().sources)
    before = live_sources()
    @test expire(2000)
    @test live_sources() < before + 100
end
