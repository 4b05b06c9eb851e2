# `storm.jl DELIVERIES SEED`: cancels and preempts mixed work, on more threads than cores, under
# constant collections and the profiler, until that many requests have been delivered.

using RustLowering
using Profile
using Random
using Base.ScopedValues: with

function fail(message)
    println(stderr, "FAILED: ", message)
    exit(1)
end

include("work.jl")
include("streams.jl")
include("foreign.jl")

const SIZES = [997 * 20; rand(Xoshiro(1), 5000:60_000, 199)]
const EXPECTED = Dict((job, n) => job(n) for job in JOBS, n in SIZES)
const CAUGHT, FINISHED = Threads.Atomic{Int}(0), Threads.Atomic{Int}(0)
const DONE = Threads.Atomic{Bool}(false)

# A worker goes on until its request arrives, so a lost request is a hang.
function until_cancelled(random)
    job = rand(random, JOBS)
    while true
        n = rand(random, SIZES)
        job(n) == EXPECTED[job, n] || fail("$job($n) gave a wrong value")
        Threads.atomic_add!(FINISHED, 1)
        rand(random) < 0.2 && spin(typemax(Int))
    end
end

const KINDS = (:code, :stream, :lock, :foreign, :grace)
const COUNTS = map(_ -> Threads.Atomic{Int}(0), NamedTuple{KINDS}(KINDS))

# Most tasks only wait, as in a server.
function next_kind(random, only_waits)
    only_waits && return rand(random, (:stream, :lock))
    choice = rand(random, 1:2048)
    return choice == 1 ? :grace : choice <= 32 ? :foreign : :code
end

function work_on(kind, random, circuit)
    kind === :stream && streaming(circuit, random)
    kind === :lock && contending()
    kind === :foreign && calling_foreign_code(random)
    kind === :grace && abandoning()
    until_cancelled(random)
end

function worker(random, only_waits)
    while !DONE[]
        circuit = new_circuit(rand(random, (socket_ends, pipe_ends)))
        take_requests(random, circuit, only_waits, 500)
        retire(circuit)
    end
end

function take_requests(random, circuit, only_waits, count)
    for _ in 1:count
        DONE[] && break
        kind = next_kind(random, only_waits)
        try
            with_timeout(() -> work_on(kind, random, circuit), 1.0e-5 + 2.0e-4 * rand(random)^3)
        catch error
            error isa CancellationRequest || fail(sprint(showerror, error, catch_backtrace()))
            RustLowering.locks_held() == 0 || fail("a lock is still held")
            foreach(counter -> Threads.atomic_add!(counter, 1), (CAUGHT, COUNTS[kind]))
        end
        only_waits || yield()
    end
end

resident_megabytes() = parse(Int, split(read("/proc/self/statm", String))[2]) ÷ 256

function storm(goal, seed)
    Profile.init(; n = 10^5, delay = 0.005)
    Profile.start_timer()
    workers = [
        Threads.@spawn worker(Xoshiro(1000seed + i), i > 2Threads.nthreads(:default))
        for i in 1:(8Threads.nthreads(:default))
    ]
    holding = Threads.@spawn holder()
    random, memory, round = Xoshiro(seed), Int[], 0
    while CAUGHT[] < goal
        preempt!(rand(random, workers))
        round += 1
        round % 64 == 0 && GC.gc(round % 2^14 == 0)
        if CAUGHT[] >= length(memory) * goal / 10
            Profile.stop_timer()
            Profile.clear()
            GC.gc()
            push!(memory, resident_megabytes())
            Profile.start_timer()
        end
        @ccall gc_safe = true usleep(100::Cuint)::Cint
        yield() # The event loop runs on this thread.
    end
    DONE[] = true
    foreach(wait, [workers; holding])
    Profile.stop_timer()
    return memory
end

let (goal, seed) = parse.(Int, ARGS), started = time()
    # libuv keeps a spare descriptor from its first stream on.
    retire(new_circuit(socket_ends))
    open_before = descriptors()
    memory = storm(goal, seed)
    descriptors() <= open_before || fail("$(descriptors() - open_before) descriptors have leaked")
    foreach(_ -> GC.gc(), 1:3)
    (islocked(GUARD) || islocked(CONTENDED)) && fail("a lock is held")
    GUARDED[1] == GUARDED[2] || fail("an update under the lock was torn")
    FINALIZED[] == PLANTED[] || fail("$(PLANTED[] - FINALIZED[]) finalizers did not finish")
    RustLowering.source_census().sources < 100 || fail("sources have leaked")
    # Julia's heap and the tasks' stacks take the first part of the run to reach their size.
    minimum(memory[(end - 1):end]) <= maximum(memory[1:(end - 3)]) + 20 ||
        fail("memory grew: $memory")
    signals = RustLowering.deliveries()
    println(
        "$(CAUGHT[]) requests caught and $(FINISHED[]) results checked in $(round(Int, time() - started)) s. ",
        "By kind: $(map(getindex, COUNTS)). ",
        "Signals reset $(signals.resets) regions and suspended $(signals.suspensions). ",
        "$(Base.gc_num().pause) collections. Resident MB: $(join(memory, ' ')).",
    )
end
