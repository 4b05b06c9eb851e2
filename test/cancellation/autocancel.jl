# Autocancel, which RUSTLOWERING_AUTOCANCEL has switched on.

include("common.jl")

plain_spin(n) = (
    x = UInt(1);
    for _ in 1:n
        x = scramble(x)
    end;
    x
)
fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

function churn!(v, n)
    for i in 1:n
        v[i % 8 + 1] += i
    end
end

@testset "unmodified code stops" begin
    @test RustLowering.autocancel!(true)
    v = zeros(Int, 8)
    @test stops_by_signal(() -> plain_spin(FOREVER[]))
    @test stops(() -> churn!(v, FOREVER[]))
    @test stops(() -> fib(FOREVER[] % 1000 ÷ 12))
    @test stops(() -> while true end)
    @test stops(
        () -> while true
            push!(v, pop!(v))
        end,
    )
    @test stops(() -> sum(scramble(i % UInt) for i in 1:FOREVER[]))
    @test stops(() -> foreach(i -> v[1] ⊻= scramble(i % UInt) % Int, 1:FOREVER[]))
    @test stops() do
        s = 0.0
        @simd for i in 1:FOREVER[]
            s += sqrt(i)
        end
        s
    end
    @test stops() do
        Threads.@threads for i in 1:(FOREVER[] ÷ 2)
            v[1] ⊻= scramble(i % UInt) % Int
        end
    end
    @test stops() do
        Threads.@threads :greedy for _ in 1:2
            for i in 1:FOREVER[]
                v[1] ⊻= scramble(i % UInt) % Int
            end
        end
    end
    @test stops() do
        @sync Threads.@spawn for i in 1:FOREVER[]
            v[1] ⊻= scramble(i % UInt) % Int
        end
    end
end

# Julia removes this handler, since the body cannot throw.
function unguarded(n, cleaned)
    x = UInt(1)
    try
        for _ in 1:n
            x = scramble(x)
        end
    finally
        cleaned[] = true
    end
    return x
end

struct SlowKey
    value::Int
end
Base.hash(key::SlowKey, seed::UInt) = plain_spin(key.value % 7 + 2000) + hash(key.value, seed)

@testset "it never skips a finally block, or tears a Dict" begin
    cleaned = Ref(false)
    unguarded(1, cleaned)
    @test stops(
        () -> while true
            cleaned[] = false
            Base.donotdelete(unguarded(FOREVER[] % 2^20, cleaned))
        end,
        0.5,
    )
    @test cleaned[]

    table = Dict{SlowKey, Int}()
    for _ in 1:30
        @test stops(
            () -> for i in length(table):FOREVER[]
                table[SlowKey(i)] = i
            end,
            0.01,
        )
    end
    @test all(i -> table[SlowKey(i)] == i, 0:(length(table) - 1))
end

@testset "it can be switched off" begin
    @test RustLowering.autocancel!(false)
    @eval afterwards(n) = (
        x = UInt(1);
        for _ in 1:n
            x = scramble(x)
        end;
        x
    )
    @test under(() -> invokelatest(afterwards, 10^6), cancelled_source()) == spin(10^6)
    @test !RustLowering.autocancel!(false)
end
