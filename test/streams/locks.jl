is_parked(l) = !isempty(l.cond_wait)

@testset "a wait for a lock is stopped" begin
    guard = ReentrantLock()
    @lock guard begin
        @test stops(() -> lock(guard))
        @test stops(() -> lock(identity, Base.Lockable(1, guard)))
        @test guard.locked_by === current_task()
    end
    @test limited(() -> @lock guard 1) == 1
    input, output = pipe_ends()
    @lock output @test stops(() -> println(output, "never"))
end

# Whether `f`, cancelled while it waits for `guard`, waits on until it gets the lock.
function waits_on(@nospecialize(f), guard)
    lock(guard)
    task, source = start_limited(f)
    eventually(() -> is_parked(guard) || is_watched(task))
    cancel!(source)
    sleep(0.05)
    is_waiting = eventually(() -> is_parked(guard) || istaskdone(task)) && !istaskdone(task)
    unlock(guard)
    return is_waiting && outcome(task) isa CancellationRequest
end

struct Opener
    stream::IOStream
end
Base.open(opener::Opener) = opener.stream

@testset "but not in cleanup, under another lock, or for a condition" begin
    guard, count = ReentrantLock(), Ref(0)
    @test waits_on(
        () -> try
            sleep(LONG)
        finally
            @lock guard count[] += 1
        end,
        guard,
    )
    @test waits_on(() -> @lock(ReentrantLock(), @lock guard count[] += 1), guard)
    condition = Threads.Condition(guard)
    @test waits_on(() -> @lock(condition, count[] += 1), guard)
    @test waits_on(() -> lock(() -> count[] += 1, condition), guard)
    @test count[] == 4
    @test waits_on(
        () -> try
            count[] += 1
        finally
            @lock guard count[] += 1
        end,
        guard,
    )
    @test count[] == 6
    # The block may reach the lock by dynamic dispatch, and may be one of Base's.
    release = Ref{Any}(() -> @lock guard count[] += 1)
    @test waits_on(
        () -> try
            count[] += 1
        finally
            release[]()
        end,
        guard,
    )
    @test count[] == 8
    # Or it may have been compiled before the first limit.
    @test waits_on(() -> invokelatest(clean_up_with, release), guard)
    @test count[] == 9
    stream = open(tempname(), "w")
    @test waits_on(() -> open(identity, Opener(stream)), stream.lock)
    @test !isopen(stream)
    semaphore = Base.Semaphore(1)
    Base.acquire(semaphore)
    @test waits_on(() -> Base.release(semaphore), semaphore.cond_wait.lock)
    @test semaphore.curr_cnt == 0
end

@testset "a stopped wait for a condition gets its lock back" begin
    condition = Threads.Condition()
    task, source = start_limited(() -> @lock condition wait(condition))
    @test eventually(() -> is_watched(task))
    @lock condition begin
        notify(condition)
        cancel!(source)
        @test eventually(() -> is_parked(condition.lock))
        sleep(0.05)
    end
    @test outcome(task) isa CancellationRequest
    @test !islocked(condition)
end

@testset "no wake-up is lost" begin
    guard, count, entries = ReentrantLock(), Ref(0), Threads.Atomic{Int}(0)
    enter(pause) = @lock guard begin
        seen = count[]
        pause ? sleep(0.003) : yield()
        count[] = seen + 1
        Threads.atomic_add!(entries, 1)
    end
    tasks = map(1:8) do index
        Threads.@spawn for round in 1:60
            index <= 2 ? enter(round % 4 == 0) : within(() -> enter(false), 2.0e-3 * rand())
        end
    end
    @test all(task -> outcome(task) === nothing, tasks)
    @test count[] == entries[] >= 120
    @test !islocked(guard)
end
