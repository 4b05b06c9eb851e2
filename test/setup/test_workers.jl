# Workers of Distributed that have the package, with one thread each. streams/distributed.jl has one
# that lacks it.

using Distributed
using Base.ScopedValues: with

const WORKERS = addprocs(2; exeflags = `--startup-file=no -t1,0 -O0`)

const DEFINITIONS = quote
    using Distributed, RustLowering
    # The example in docs/deploy.md has it on in the caller too.
    RustLowering.autocancel!(myid() != 1)
    const BEGUN, ENDED = Ref(0), Ref(0)
    function forever(started = nothing)
        BEGUN[] += 1
        started === nothing || put!(started, myid())
        try
            return count(isodd, Iterators.map(hash, 1:typemax(Int)))
        finally
            ENDED[] += 1
        end
    end
    limited() = try
        with_timeout(forever, 0.05)
    catch error
        error
    end
    spread() = @distributed (+) for _ in 1:2
        forever()
    end
    is_idle() = BEGUN[] == ENDED[]
    is_under_token() = CANCEL_TOKEN[] !== nothing
end
Distributed.remotecall_eval(Main, procs(), Expr(:toplevel, DEFINITIONS.args...))

# A worker that is still in its loop cannot answer.
function are_idle(workers)
    task = @async all(worker -> remotecall_fetch(Main.is_idle, worker), workers)
    return timedwait(() -> istaskdone(task), 60) === :ok && fetch(task)
end

const STARTED = RemoteChannel(() -> Channel{Int}(100))

@testset "a limit works on each" for worker in WORKERS
    request = remotecall_fetch(Main.limited, worker)
    @test request isa CancellationRequest && request.reason === :timeout
    @test request.result === nothing
end

@testset "a call under a token keeps its value, its keywords and its errors" begin
    worker = WORKERS[1]
    with_timeout(600) do
        # The first call to a worker is sent in another way.
        for _ in 1:2
            @test remotecall_fetch(round, worker, 1.26; digits = 1) == 1.3
            @test remotecall_fetch(Main.is_under_token, worker)
        end
        @test remotecall_fetch(identity, WORKERS[2], :(a + b)) == :(a + b)
        @test_throws RemoteException remotecall_fetch(error, worker, "remote")
    end
    @test !remotecall_fetch(Main.is_under_token, worker)
end

@testset "cancelling a token stops a remotecall of $(nameof(f))" for (f, wait_until_begun) in (
        Main.forever => () -> take!(STARTED),
        sleep => () -> sleep(0.5),
    )
    source, argument = CancellationTokenSource(), f === sleep ? 600 : STARTED
    future = with(
        () -> remotecall(f, WORKERS[1], argument),
        CANCEL_TOKEN => CancellationToken(source),
    )
    wait_until_begun()
    cancel!(source)
    outcome = try
        with_timeout(() -> fetch(future), 60)
    catch error
        error
    end
    @test outcome isa RemoteException && outcome.captured.ex isa CancellationRequest
    @test are_idle(WORKERS)
end

@testset "cancelling a token stops pmap on every worker" begin
    source = CancellationTokenSource()
    task = with(CANCEL_TOKEN => CancellationToken(source)) do
        @async pmap(Main.forever, fill(STARTED, 20))
    end
    @test Set(take!(STARTED) for _ in 1:2) == Set(WORKERS)
    cancel!(source)
    @test timedwait(() -> istaskdone(task), 60) === :ok && istaskfailed(task)
    @test are_idle(WORKERS) && !isready(STARTED)
end

@testset "a limit around $name throws the request, and frees the workers" for (name, f) in (
        "remotecall_fetch" => () -> remotecall_fetch(Main.forever, WORKERS[2]),
        # The lock keeps the caller waiting for the worker's own request.
        "a call under a lock" =>
            () -> @lock(ReentrantLock(), remotecall_fetch(Main.forever, WORKERS[1])),
        "@distributed" => Main.spread,
        "pmap" => () -> pmap(Main.forever, fill(nothing, 20)),
    )
    @test_throws CancellationRequest with_timeout(f, 1)
    @test are_idle(WORKERS)
end

@testset "no link is left" begin
    links = Base.get_extension(RustLowering, :RustLoweringDistributedExt).RemoteTokens.LINKS
    @test timedwait(() -> isempty(links), 30) === :ok
end

rmprocs(WORKERS)
