# The audit under real added points: what must stop does, and nothing is skipped or torn.

RustLowering.autocancel!(true)

const FOREVER = Ref(typemax(Int))
const LONG = Ref(40_000_000)
const OPAQUE = Ref{Any}(() -> 0)

scramble(x) = x * 0x5851f42d4c957f2d + (x >> 7) + 1
spin(n) = (
    x = UInt(1);
    for _ in 1:n
        x = scramble(x)
    end;
    x
)
churn!(v, n) = (
    for i in 1:n
        v[i % 8 + 1] += i
    end;
    v
)

outcome(f, seconds) = try
    with_timeout(f, seconds)
catch error
    error
end
stops(f) = (result = outcome(f, 0.05); result isa CancellationRequest && result.result === nothing)

@testset "ordinary callers of $work" for work in (spin, n -> churn!(zeros(Int, 8), n))
    @test stops(() -> work(FOREVER[]))
    @test stops(() -> map(work, [FOREVER[]]))
    @test stops(() -> [work(n) for n in [FOREVER[]]])
    @test stops(() -> @timed work(FOREVER[]))
    @test stops(() -> @sync Threads.@spawn Base.donotdelete(work(FOREVER[])))
    threaded() = Threads.@threads for _ in 1:2
        Base.donotdelete(work(FOREVER[]))
    end
    @test stops(threaded)
    @test stops(
        () -> Core.eval(
            @__MODULE__,
            :(
                for _ in 1:2
                    Base.donotdelete($work(FOREVER[]))
                end
            ),
        ),
    )
end

function counting(n, seen)
    x, rounds = UInt(1), 0
    try
        for _ in 1:n
            OPAQUE[]()
            rounds += 1
            seen[] = rounds
            x += spin(1000)
        end
    catch error
        return error isa CancellationRequest && rounds == seen[]
    end
    return x
end

@testset "a catch block sees the exception and the variables" begin
    counting(1, Ref(0))
    @test all(_ -> outcome(() -> counting(FOREVER[], Ref(0)), 0.2).result == Some{Any}(true), 1:3)
end

# Julia removes each of these handlers. The second loop gives stray instructions a line outside it.
function own_loop(n, cleaned)
    x = UInt(1)
    try
        for i in 1:n
            x = isodd(x) ? scramble(x) : x ÷ 3 + i % UInt
        end
    finally
        cleaned[] = true
    end
    for i in 1:(n % 5)
        x = isodd(x) ? scramble(x) : x + 1
    end
    return x
end

inlined_loop(n, cleaned) = try
    @inline spin(n)
finally
    cleaned[] = true
end
called_loop(n, cleaned) = try
    @noinline spin(n)
finally
    cleaned[] = true
end

function storing_loop(n, cleaned)
    v = zeros(Int, 8)
    for _ in 1:2
        cleaned[] = false
        try
            for i in 1:(n ÷ 20)
                cleaned[] = false
                Base.donotdelete(v, i)
            end
        finally
            cleaned[] = true
        end
    end
end

@testset "$f runs its finally block" for f in (own_loop, inlined_loop, called_loop, storing_loop)
    for job in (cleaned -> f(LONG[], cleaned), cleaned -> @inline f(LONG[], cleaned)), _ in 1:3
        cleaned = Ref(true)
        outcome(() -> (cleaned[] = false; job(cleaned)), 0.005)
        @test cleaned[]
    end
end

@testset "a sort loses no element" begin
    for _ in 1:5
        numbers = [isodd(i) ? i : 201 - i for i in 1:200]
        original = copy(numbers)
        outcome(() -> sort!(numbers; by = x -> (Base.donotdelete(spin(LONG[] ÷ 10_000)); x)), 0.003)
        @test sort(numbers) == sort(original)
    end
end
