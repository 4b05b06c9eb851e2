# Blocking operations that take a token.

using RustLowering
using Test

outcome(f) = try
    f()
catch error
    error
end
never() = CancellationToken(CancellationTokenSource())

# Cancels `block` once it has blocked.
function cancelled_while(block)
    source = CancellationTokenSource()
    token = CancellationToken(CancellationTokenSource(source))
    task = Threads.@spawn outcome(() -> block(token))
    handle = RustLowering.source_handle(token)
    watchers = RustLowering.Tokens.WATCHERS
    timedwait(() -> @lock(watchers.lock, haskey(watchers.by_handle, handle)), 60; pollint = 0.001)
    cancel!(source)
    return fetch(task) isa CancellationRequest
end

@testset "each operation ends, and changes nothing" begin
    full, held, taken = Channel{Int}(1), ReentrantLock(), Base.Semaphore(1)
    condition = Threads.Condition()
    put!(full, 1)
    lock(held)
    Base.acquire(taken)
    blocks = [
        token -> throw(wait(token)),
        token -> sleep(1000, token),
        token -> sleep(Inf, token),
        token -> wait(Task(() -> 1), token),
        token -> fetch(Task(() -> 1), token),
        token -> wait(Base.Event(), token),
        token -> @lock(condition, wait(condition, token)),
        token -> wait(Channel(1), token),
        token -> fetch(Channel(1), token),
        token -> take!(Channel(1), token),
        token -> take!(Channel(0), token),
        token -> put!(full, 2, token),
        token -> put!(Channel(0), 2, token),
        token -> lock(held, token),
        token -> lock(() -> error("never runs"), held, token),
        token -> Base.acquire(taken, token),
    ]
    source = CancellationTokenSource()
    cancel!(source)
    @testset "operation $index" for (index, block) in enumerate(blocks)
        @test cancelled_while(block)
        @test outcome(() -> block(CancellationToken(source))) isa CancellationRequest
    end
    unlock(held)
    @test !islocked(held) && !islocked(condition)
    @test Base.n_avail(full) == 1 && taken.curr_cnt == 1
    @test_throws CancellationRequest take!(full, CancellationToken(source))
    @test take!(full) == 1
    spinning = Threads.SpinLock()
    @test_throws CancellationRequest lock(
        () -> with_timeout(() -> lock(spinning, CANCEL_TOKEN[]), 0.01),
        spinning,
    )
end

@testset "uncancelled, each is Base's operation" begin
    started = time_ns()
    sleep(0.02, never())
    @test time_ns() - started >= 0.02e9
    @test_throws ArgumentError sleep(-1, never())
    @test fetch(Threads.@spawn((sleep(0.01); 3)), never()) == 3
    @test_throws TaskFailedException wait(Threads.@spawn(error()), never())
    @test wait(Threads.@spawn(error()), never(); throw = false) === nothing
    @test_throws ConcurrencyViolationError wait(current_task(), never())
    @test lock(() -> 4, ReentrantLock(), never()) == 4
    for size in (0, 1)
        channel = Channel{Float64}(size)
        producer = Threads.@spawn put!(channel, 1, never())
        wait(channel, never())
        @test take!(channel, never()) === 1.0 === fetch(producer)
        taker = Threads.@spawn outcome(() -> take!(channel, never()))
        sleep(0.01)
        close(channel)
        @test fetch(taker) isa InvalidStateException
        @test_throws InvalidStateException put!(channel, 1, never())
    end
end

@testset "cancelling while the condition's lock is held elsewhere" begin
    channel, source = Channel(1), CancellationTokenSource()
    taker = Threads.@spawn outcome(() -> take!(channel, CancellationToken(source)))
    timedwait(() -> !isempty(channel.cond_take), 60; pollint = 0.001)
    lock(() -> wait(Threads.@spawn cancel!(source)), channel)
    @test fetch(taker) isa CancellationRequest
end

# Runs `block` under a token that is cancelled at about the time it would succeed.
function racing(block)
    source = CancellationTokenSource()
    Threads.@spawn (foreach(_ -> yield(), 1:rand(0:4)); cancel!(source))
    result = outcome(() -> block(CancellationToken(source)))
    yield()
    return result
end

@testset "cancelled operations on $size-item channels lose nothing" for size in (0, 1)
    channel, items = Channel{Int}(size), 3000
    consumers = map(1:4) do _
        Threads.@spawn begin
            taken = Int[]
            while !((item = racing(token -> take!(channel, token))) isa InvalidStateException)
                item isa CancellationRequest || push!(taken, item)
            end
            taken
        end
    end
    @sync for first in 1:3
        Threads.@spawn for item in first:3:items
            while racing(token -> put!(channel, item, token)) isa CancellationRequest end
        end
    end
    close(channel)
    @test sort(mapreduce(fetch, vcat, consumers)) == 1:items
end

@testset "cancelled locks exclude, and strand nobody" begin
    guard, counter, entries = ReentrantLock(), Ref(0), Threads.Atomic{Int}(0)
    increment() = (seen = counter[]; yield(); counter[] = seen + 1; Threads.atomic_add!(entries, 1))
    @sync for worker in 1:8
        Threads.@spawn for _ in 1:400
            worker <= 2 ? lock(increment, guard) : racing(token -> lock(increment, guard, token))
        end
    end
    @test 800 <= counter[] == entries[]
    @test !islocked(guard)
end

@test isempty(RustLowering.Tokens.WATCHERS.by_handle)
