# Code that was inferred without checks, and reaches checked code by dispatch.

include("common.jl")

const ROUNDS = Ref{Any}(10^6)

# Without checks the `catch` is dead, and the result is a `Ref`.
for name in (:recovers, :recovers_for_closure, :recovers_later)
    @eval @noinline function $name(rounds)
        try
            x = UInt(1)
            for _ in 1:(rounds isa Int ? rounds : 0)
                x = scramble(x)
            end
            return Ref{Any}(x)
        catch
            return 8
        end
    end
end

const EARLY = Base.Experimental.@opaque () -> recovers_for_closure(ROUNDS[])[]

function switches_while_running()
    RustLowering.autocancel!(true)
    token = CancellationToken(cancelled_source())
    found = Base.ScopedValues.@with CANCEL_TOKEN => token (
        recovers(ROUNDS[])[],
        RustLowering.obstacle_here(),
    )
    spawned = with(() -> Threads.@spawn(hang()), CANCEL_TOKEN => token)
    return (found..., stops(hang), wait(spawned; throw = false), spawned.result)
end

@testset "a function that is running at the switch" begin
    value, obstacle, has_stopped, _, result = invokelatest(switches_while_running)
    @test value == spin(10^6)
    @test obstacle === :old_code
    @test has_stopped && result isa CancellationRequest
end

const LATE = Base.Experimental.@opaque () -> recovers_later(ROUNDS[]) isa Int
const LOOPING = Base.Experimental.@opaque () -> while true end

# Julia interprets the closure that this makes.
converting(::Type{T}) where {T} = Base.Experimental.@opaque (x::Int) -> T(x) + T(1)

@testset "opaque closures" begin
    @test with_timeout(() -> Core.eval(Main, :(converting(Float64)(32))), 100) === 33.0
    @test under(() -> EARLY(), cancelled_source()) == spin(10^6)
    @test under(() -> LATE(), cancelled_source())
    @test stops(() -> LOOPING())
end
