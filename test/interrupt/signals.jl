# `interruptible` under real signals. A request that is lost hangs the test.

using RustLowering
using Test

Base.exit_on_sigint(false)

outcome(f) = try
    f()
catch error
    error
end
ctrl_c() = @ccall kill(getpid()::Cint, Base.SIGINT::Cint)::Cint
interrupted(result) = result isa CancellationRequest && result.reason === :interrupt

function spin()
    @cancel_check
    x = UInt(1)
    for _ in 1:typemax(Int)
        x = x * 0x5851f42d4c957f2d + (x >> 7) + 1
    end
    return x
end

@testset "one signal ends the function" begin
    @test @inferred(interruptible(() -> 42)) == 42
    @test all(_ -> interrupted(outcome(() -> interruptible(() -> (ctrl_c(); spin())))), 1:50)
    request = outcome(() -> interruptible(() -> (ctrl_c(); sleep(1000))))
    @test sprint(showerror, request) == "CancellationRequest: interrupted by Ctrl-C"
end

@testset "and the tasks that it spawned" begin
    finished = Threads.Atomic{Int}(0)
    counted(f) = try
        f()
    finally
        Threads.atomic_add!(finished, 1)
    end
    work() = @sync begin
        Threads.@spawn counted(() -> take!(Channel()))
        Threads.@spawn counted(spin)
        ctrl_c()
    end
    @test interrupted(outcome(() -> interruptible(work)))
    @test finished[] == 2
    from_task = Threads.@spawn outcome(() -> interruptible(() -> (ctrl_c(); spin())))
    @test interrupted(fetch(from_task))
end

@testset "the innermost call gets the signal" begin
    interruptible() do
        @test interrupted(outcome(() -> interruptible(() -> (ctrl_c(); spin()))))
        @test !iscancelled(CANCEL_TOKEN[])
    end
    @test interrupted(outcome(
        () -> interruptible(() -> with_timeout(() -> (ctrl_c(); spin()), 1000)),
    ))
end

await_julia() = while true
    GC.safepoint()
end

@testset "otherwise Julia gets it" begin
    @test outcome(() -> (ctrl_c(); await_julia())) isa InterruptException
    stubborn() = (ctrl_c(); outcome(spin); ctrl_c(); await_julia())
    @test outcome(() -> interruptible(stubborn)) isa InterruptException
end
