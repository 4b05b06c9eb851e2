# Our signal beside signal masks, other handlers and system calls. Run with one default and one
# interactive thread: this file runs on the second.

include("common.jl")

const FOREIGN = joinpath(mktempdir(), "foreign.so")
run(`cc -O1 -shared -fPIC -o $FOREIGN $(joinpath(@__DIR__, "foreign.c"))`)

const SIGPIPE, SIGURG, SIGCHLD = 13, 23, 17

set_blocked(signal, blocked) = @ccall FOREIGN.set_blocked(signal::Cint, blocked::Cint)::Cvoid
handle(signal; slow, defers = true, on_stack = false) = @ccall FOREIGN.handle(
    signal::Cint,
    slow::Cint,
    defers::Cint,
    on_stack::Cint,
)::Cvoid
handler_counts() = (
    unsafe_load(cglobal((:entered, FOREIGN), Cint)),
    unsafe_load(cglobal((:finished, FOREIGN), Cint)),
)
nap(microseconds) = @ccall gc_safe = true usleep(microseconds::Cuint)::Cint

@noinline fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

in_zone() = count_up(FOREVER[])
in_region() = spin(FOREVER[])
in_recursion() = (@cancel_check; fib(FOREVER[] % 1000))
# Its first call also looks the library up, in the region.
in_c() = (@cancel_check; @reset_safe @ccall FOREIGN.spin_below_buffer()::Cvoid)
const ENDLESS = (in_zone, in_region, in_recursion, in_c)

@testset "a blocked signal is no obstacle: $work" for work in ENDLESS
    @test stops_by_signal(work)
    handle(SIGURG; slow = false)
    for signal in (SIGPIPE, SIGURG, SIGCHLD)
        set_blocked(signal, true)
        @test stops_by_signal(work)
        set_blocked(signal, false)
    end
end

@testset "nor is a handler that has returned" begin
    raise_deep() = @ccall FOREIGN.raise_deep(SIGURG::Cint)::Cvoid
    @test stops_by_signal(() -> (raise_deep(); in_c()))
    @test stops_by_signal(() -> (raise_deep(); set_blocked(SIGPIPE, true); in_c()))
    set_blocked(SIGPIPE, false)
end

@testset "another handler runs to its end: $work, $kind" for work in ENDLESS, kind in (
        (;),
        (; defers = false),
        (; on_stack = true),
    )

    handle(SIGURG; slow = true, kind...)
    source, thread = CancellationTokenSource(), @ccall pthread_self()::Culong
    slot, (entered, _) = cglobal((:rl_slots, RustLowering.LIBRARY), UInt), handler_counts()
    # A collection by the requester would wait for the C call, which waits for the requester.
    GC.enable(false)
    requester = Threads.@spawn :default begin
        while unsafe_load(slot, :monotonic) == 0
            nap(1000)
        end
        @ccall pthread_kill(thread::Culong, SIGURG::Cint)::Cint
        while handler_counts()[1] == entered
            nap(1000)
        end
        cancel!(source)
    end
    @ccall FOREIGN.wipe_stack()::Cvoid
    @test_throws CancellationRequest under(work, source)
    @test handler_counts() == (entered + 1, entered + 1)
    wait(requester)
    GC.enable(true)
    @ccall FOREIGN.ignore(SIGURG::Cint)::Cvoid
end

asserted_nap(microseconds) = @reset_safe @ccall usleep(microseconds::Cuint)::Cint
@noinline nap_in_callee(microseconds) = asserted_nap(microseconds)

# How many of the naps fail.
function failures(napping, naps, microseconds)
    failed = 0
    for _ in 1:naps
        @cancel_check
        failed += napping(microseconds) != 0
    end
    return failed
end

@testset "a system call is interrupted only by its own request: $name" for (name, disturb) in (
        "collection" => _ -> GC.gc(false),
        "preemption" => preempt!,
        "another token" => _ -> stops(in_zone, 0.002),
    )
    for napping in (asserted_nap, nap_in_callee)
        task, rounds, done = current_task(), Threads.Atomic{Int}(0), Threads.Atomic{Bool}(false)
        other = Threads.@spawn :default while !done[]
            disturb(task)
            rounds[] += 1
            nap(1000)
        end
        while rounds[] < 5
            @test failures(napping, 2, 20_000) + failures(napping, 100, 50) == 0
        end
        done[] = true
        wait(other)
        @test stops_by_signal(() -> failures(napping, FOREVER[], 900_000))
    end
end
