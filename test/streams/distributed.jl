using Distributed

# The connection is made under a limit that is then cancelled, and must outlast it.
const WORKER = let worker = Ref(0)
    task, source = start_limited() do
        worker[] = only(addprocs(
            1;
            exeflags = `--startup-file=no -t1,0 -O0`,
            env = ["LD_PRELOAD" => ""],
        ))
        sleep(LONG)
    end
    timedwait(() -> worker[] != 0 || istaskdone(task), 300)
    cancel!(source)
    @test outcome(task) isa CancellationRequest
    worker[]
end

open_calls() = count(slot -> slot.waitingfor == WORKER, values(Distributed.PGRP.refs))

gate = RemoteChannel(() -> Channel{Int}(4), WORKER)

@testset "a fetch is stopped, and can be made again" begin
    future = remotecall(take!, WORKER, gate)
    @test stops(() -> fetch(future))
    @test stops(() -> wait(future))
    put!(gate, 1)
    @test limited(() -> fetch(future)) == 1
end

@testset "a stopped call is forgotten when its answer comes" begin
    @test stops(() -> remotecall_fetch(fetch, WORKER, gate))
    @test stops(() -> remotecall_wait(fetch, WORKER, gate))
    put!(gate, 2)
    @test eventually(() -> open_calls() == 0)
    @test take!(gate) == 2
end

@testset "a stopped take! loses no item" begin
    @test stops(() -> take!(gate))
    put!(gate, 3)
    @test eventually(() -> open_calls() == 0)
    @test limited(() -> take!(gate)) == 3
end

@test limited(() -> remotecall_fetch(error, WORKER, "remote")) isa RemoteException
rmprocs(WORKER)
