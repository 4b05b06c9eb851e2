# `with_timeout` with a `grace`. All the work here stays stuck until the test lets it go, so a caller
# that waited for it would hang.

using RustLowering, Test
using RustLowering: AbandonedWork, Limits
using Base.ScopedValues: ScopedValue, with

# A foreign call that neither a signal nor a collection gets through.
new_gate() = (gate = Libc.malloc(64); @ccall uv_sem_init(gate::Ptr{Cvoid}, 0::Cuint)::Cint; gate)
open_gate(gate) = @ccall uv_sem_post(gate::Ptr{Cvoid})::Cvoid
@noinline stuck_at(gate) = (@ccall uv_sem_wait(gate::Ptr{Cvoid})::Cvoid; :through)

request_of(f, seconds = 0.05; grace = 0.05) = try
    with_timeout(f, seconds; grace)
catch error
    error isa CancellationRequest ? error : rethrow()
end

# Abandons `f`, but only once it has been compiled and has called its argument.
function abandon(f)
    source, begun = CancellationTokenSource(), Base.Event()
    Threads.@spawn :interactive (wait(begun); sleep(0.2); cancel!(source))
    return with(CANCEL_TOKEN => CancellationToken(source)) do
        request_of(() -> f(() -> notify(begun)), Inf)
    end
end

finish(request) = wait(request.abandoned.task; throw = false)
collections() = Base.gc_num().pause
collects() = timedwait(() -> (before = collections(); GC.gc(false); collections() > before), 30)
times_tapes_were_emptied() = unsafe_load(cglobal((:rl_collections, RustLowering.LIBRARY), Int))
are_collections_off() = @ccall(jl_get_gc_disable_counter()::Cuint) > 0
churn(megabytes) = foreach(_ -> Base.donotdelete(zeros(UInt8, 2^20)), 1:megabytes)

@testset "work that is in time, or that stops, is not abandoned" begin
    setting = ScopedValue(1)
    @test with(() -> with_timeout(() -> setting[], 100; grace = 1), setting => 2) == 2
    @test @inferred((() -> with_timeout(() -> 1.5, 100; grace = 1))()) == 1.5
    @test_throws DomainError with_timeout(() -> sqrt(-1), 100; grace = 1)
    request = request_of(() -> sleep(1000); grace = 100)
    @test (request.reason, request.seconds, request.abandoned) == (:timeout, 0.05, nothing)
    @test request_of(() -> 1, 0; grace = Inf).abandoned === nothing
    late() = (wait(CANCEL_TOKEN[]); :late)
    with_timeout(() -> request_of(late, 0.01; grace = 100), 100)
    @test request_of(late, 1; grace = 100).result == Some{Any}(:late)
    @test_throws "`grace` must be zero or more" with_timeout(() -> 1, 1; grace = -1)
    @test_throws "`grace` must be zero or more" with_timeout(() -> 1, 1; grace = NaN)
    @test CancellationRequest(:timeout, 1.0, nothing, nothing).abandoned === nothing
end

@testset "a foreign call" begin
    gate = new_gate()
    request = abandon(begun -> (begun(); stuck_at(gate)))
    work = request.abandoned
    @test work.reason === :foreign_call && !istaskdone(work.task)
    stack = stacktrace(work)
    @test stack[1].from_c && stack[findlast(frame -> frame.from_c, stack) + 1].func === :stuck_at
    @test occursin(r"abandoned.*foreign call.*stuck_at"s, sprint(showerror, request))
    # Neither collections nor the event loop wait for it.
    churn(300)
    GC.gc()
    sleep(0.01)
    open_gate(gate)
    finish(request)
    @test work.task.result.result == Some{Any}(:through)
    @test collects() === :ok
end

@testset "collections that fall due before the deadline" begin
    gate, is_over = new_gate(), Threads.Atomic{Bool}(false)
    request = abandon() do begun
        Threads.@spawn :interactive with(CANCEL_TOKEN => nothing) do
            timedwait(() -> is_over[] && are_collections_off(), 60)
            churn(300)
            GC.gc()
            begun()
        end
        is_over[] = true
        stuck_at(gate)
    end
    @test request.abandoned.reason === :foreign_call
    open_gate(gate)
    finish(request)
end

@testset "a collection that begins with the foreign call is called off" begin
    gate, is_in, kept = new_gate(), Threads.Atomic{Bool}(false), string.(1:1000)
    # What it holds across the call must be whole afterwards.
    work() = (own = string.(1:1000); is_in[] = true; stuck_at(gate); own)
    function collect_at_once()
        while !is_in[]
            yield()
        end
        before = (collections(), times_tapes_were_emptied())
        GC.gc(false)
        return (collections(), times_tapes_were_emptied()) .> before
    end
    for is_warm in (false, true, true)
        is_warm || open_gate(gate)
        is_in[] = false
        collector = @async collect_at_once()
        request = request_of(work, is_warm ? 0.3 : 100)
        has_collected, has_emptied_tapes = fetch(collector)
        is_warm || continue
        # A halted thread may be in the middle of using its own.
        @test has_emptied_tapes == has_collected
        @test request.abandoned.reason === :foreign_call
        churn(50)
        open_gate(gate)
        finish(request)
        @test collects() === :ok
        @test request.abandoned.task.result.result.value == kept
    end
end

@testset "a loop without checks" begin
    is_over = Threads.Atomic{Bool}(false)
    request = abandon(begun -> (begun(); while !is_over[] end))
    @test request.abandoned.reason === :no_check
    GC.gc()
    is_over[] = true
    finish(request)
    @test collects() === :ok
end

@testset "work that comes to safepoints does not put collections off" begin
    is_over = Threads.Atomic{Bool}(false)
    request = abandon(
        begun -> (
            begun();
            while !is_over[]
                GC.safepoint()
            end
        ),
    )
    @test collects() === :ok
    is_over[] = true
    finish(request)
end

@testset "a lock and a shield" begin
    guard, go = ReentrantLock(), Channel{Int}(2)
    locked = abandon(begun -> @lock guard (begun(); take!(go)))
    shielded = abandon(begun -> with(() -> (begun(); take!(go)), CANCEL_TOKEN => nothing))
    @test (locked.abandoned.reason, shielded.abandoned.reason) == (:lock, :shield)
    @test islocked(guard) && collects() === :ok
    foreach(item -> put!(go, item), 1:2)
    foreach(finish, (locked, shielded))
    @test !islocked(guard)
end

@testset "with every thread taken, work is never begun" begin
    gate, has_run = new_gate(), Ref(false)
    stuck = [abandon(begun -> (begun(); stuck_at(gate))) for _ in 1:Threads.nthreads(:default)]
    request = request_of(() -> has_run[] = true)
    @test (request.reason, request.abandoned.reason) == (:timeout, :no_thread)
    foreach(_ -> open_gate(gate), stuck)
    foreach(finish, [stuck; request])
    @test !has_run[]
end

@testset "callers in the default pool" begin
    if Threads.nthreads(:default) == 1
        @test_throws "--threads=2,1" fetch(Threads.@spawn with_timeout(() -> 1, 1; grace = 1))
    else
        gate = new_gate()
        call(seconds) = request_of(() -> stuck_at(gate), seconds)
        # Work that is still being compiled at its deadline would stop by itself.
        open_gate(gate)
        @test fetch(Threads.@spawn call(100)) === :through
        requests = fetch.([Threads.@spawn call(0.5) for _ in 1:2Threads.nthreads(:default)])
        @test all(request -> request.abandoned isa AbandonedWork, requests)
        foreach(_ -> open_gate(gate), requests)
        foreach(finish, requests)
    end
end

@testset "nothing is left open" begin
    @test isempty(Limits.OPEN_LIMITS) && Limits.open_works() == 0
end

# The process must end all the same, and no work may go on among the finalizers, which free its numbers.
const NUMBER, ROUNDS = big(1) << 400_000_000, Threads.Atomic{Int}(0)
finalizer(ROUNDS) do rounds
    before = rounds[]
    Libc.systemsleep(0.2)
    rounds[] == before && @ccall puts("finalizers ran alone"::Cstring)::Cint
end

function read_number(begun)
    begun()
    while true
        Base.donotdelete(count_ones(NUMBER))
        Threads.atomic_add!(ROUNDS, 1)
    end
end

abandon(begun -> (begun(); stuck_at(new_gate())))
if Threads.nthreads(:default) > 1
    abandon(read_number)
    abandon(begun -> lock(() -> read_number(begun), ReentrantLock()))
end
exit(7)
