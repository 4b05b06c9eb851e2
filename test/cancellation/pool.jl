# What needs a pool of two threads. This file runs on a third.

include("common.jl")

nap(seconds) = @ccall gc_safe = true usleep(round(Cuint, 1.0e6 * seconds)::Cuint)::Cint

# The result of `blocked()`, when it is woken while the pool is busy, and a preemption lets it run.
function after_preemption(blocked, wake)
    waiter = Threads.@spawn :default try
        blocked()
    catch error
        error
    end
    while waiter.queue === nothing || !istaskstarted(waiter)
        nap(0.01)
    end
    source, running = CancellationTokenSource(), Threads.Atomic{Int}(0)
    hog() = (Threads.atomic_add!(running, 1); spin(FOREVER[]))
    hogs = [Threads.@spawn :default under(hog, source) for _ in 1:2]
    while running[] < 2
        nap(0.01)
    end
    wake()
    while !istaskdone(waiter)
        foreach(preempt!, hogs)
        nap(0.01)
    end
    cancel!(source)
    waitall(hogs; throw = false)
    return fetch(waiter)
end

@testset "a task that a preemption lets run gets what it was woken with" begin
    condition, unbuffered, buffered = Threads.Condition(), Channel(0), Channel(1)
    notified() = @lock condition wait(condition)
    @test after_preemption(notified, () -> @lock condition notify(condition, 42)) == 42
    @test after_preemption(() -> take!(unbuffered), () -> put!(unbuffered, :item)) === :item
    @test after_preemption(() -> take!(buffered), () -> close(buffered)) isa InvalidStateException
end

