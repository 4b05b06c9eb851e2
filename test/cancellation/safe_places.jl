# Where the checks of `@cancellable` throw, and where they must not.

include("common.jl")

@testset "handlers (trap 11)" begin
    # Without a marker, inference would find that the body cannot throw.
    @cancellable function guarded(n, log)
        x, kind = UInt(1), 1
        try
            kind = "looping"
            for _ in 1:n
                x = scramble(x)
            end
            kind = 2.0
        catch
            push!(log, kind)
            rethrow()
        finally
            for i in 1:100_000
                log[end] = log[end]
            end
            push!(log, :finally)
        end
        return x
    end
    log = []
    @test stops(() -> guarded(FOREVER[], log))
    @test log == ["looping", :finally]

    function counting(n, v)
        count, last = 0, nothing
        try
            @cancellable for i in 1:n
                v[1] = i
                count += 1
                last = isodd(i) ? i : Float64(i)
            end
        catch
            return (count, v[1], Int(something(last, 0)))
        end
    end
    seen = Ref{Any}()
    stops(() -> (seen[] = counting(FOREVER[], [0]); @cancel_check))
    @test allequal(seen[])

    # No store is deferred past a poll.
    @cancellable function paired!(a, b, n)
        for _ in 1:n
            a[] += 1
            b[] = scramble(b[])
        end
    end
    a, b = Ref(0), Ref(UInt(1))
    @test stops(() -> paired!(a, b, FOREVER[]))
    @test b[] == spin(a[])

    # Cleanup that calls cancellable code is not cancelled again.
    cleaned = Ref(UInt(0))
    @test stops(
        () -> try
            count_up(FOREVER[])
        finally
            cleaned[] = count_up(10^6)
        end,
    )
    @test cleaned[] == spin(10^6)
end

@testset "a request waits for a safe place (trap 12)" begin
    done = Ref(0)
    @cancellable function count!(n)
        for _ in 1:n
            done[] = done[] % 2^40 + 1
        end
        Base.donotdelete(count_up(n))
    end
    count!(1)
    places = (
        f -> lock(f, ReentrantLock()),
        f -> lock(f, Threads.SpinLock()),
        disable_sigint,
        f -> finalize(finalizer(_ -> f(), Ref(0))),
    )
    for place in places
        done[] = 0
        @test_throws CancellationRequest under(cancelled_source()) do
            place(() -> count!(10^5))
            count!(10^5)
        end
        @test done[] == 10^5
    end
end

@generated in_compiler(x) = count_up(10^5)

@testset "not inside the compiler" begin
    @test under(() -> invokelatest(in_compiler, 1), cancelled_source()) == spin(10^5)
end

@testset "Base's structures stay whole" begin
    table = Dict{Int, Int}()
    for _ in 1:20
        @test stops(0.002) do
            @cancellable for i in length(table):FOREVER[]
                table[i] = -i
            end
        end
    end
    @test all(i -> table[i] == -i, 0:(length(table) - 1))
end

@testset "an inlined loop of someone else's is not interrupted" begin
    @cancellable function refill!(v, rounds)
        while rounds > 0
            rounds -= 1
            @inline fill!(@inbounds(view(v, 1:1_000_000)), rounds)
        end
    end
    v = zeros(Int, 1_000_000)
    @test all(_ -> stops(() -> refill!(v, FOREVER[]), 0.005) && allequal(v), 1:10)
end

@testset "a callback that throws leaves Base's update repaired" begin
    source, calls = Ref(CancellationTokenSource()), Ref(0)
    @noinline weight(x) = ((calls[] -= 1) == 0 && cancel!(source[]); x)
    @cancellable sorting!(v) = sort!(v; by = x -> weight(x))
    @cancellable filtering!(v) = filter!(x -> isodd(weight(x)), v)
    for after in 100:200:900
        source[], calls[] = CancellationTokenSource(), after
        v = [mod1(377i, 1000) for i in 1:1000]
        @test_throws CancellationRequest under(() -> sorting!(v), source[])
        @test isperm(v) && length(v) == 1000

        source[], calls[] = CancellationTokenSource(), after
        v = collect(1:1000)
        @test_throws CancellationRequest under(() -> filtering!(v), source[])
        @test v == [1:2:after; (after + 1):1000]
    end
end
