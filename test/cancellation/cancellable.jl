# `@cancellable`, and `explain`.

include("common.jl")
include("../../bench/cancellable/kernels.jl")

using InteractiveUtils: code_llvm
using RustLowering: explain

ir_of(f, types) = sprint(io -> code_llvm(io, f, types; debuginfo = :none))
loops_of(f, types) = [found.status for found in explain(f, types).findings if found.kind === :loop]

"Has a docstring."
@cancellable function documented(n::T; start = UInt(1)) where {T <: Integer}
    x = start
    for _ in 1:n
        x = scramble(x)
    end
    return x
end

@cancellable fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)

@cancellable function with_goto(v)
    @label again
    v[1] += 1
    @goto again
end

macro forever(body)
    return quote
        @cancellable for i in 1:FOREVER[]
            $(esc(body))
        end
    end
end

@testset "stops" begin
    v = zeros(Int, 64)
    @test stops_by_signal(() -> documented(FOREVER[]; start = UInt(2)))
    @test occursin("Has a docstring", string(@doc documented))
    @test stops(() -> fib(FOREVER[] % 1000 ÷ 12))
    @test stops(() -> with_goto(v))
    @test stops(() -> @forever v[1] += 1)
    @test stops(() -> @cancellable while true end)
    @test stops() do
        @cancellable for i in 1:FOREVER[]
            v[i % 64 + 1] += i
        end
    end
    @test stops() do
        @cancellable for i in 1:FOREVER[], j in 1:3
            v[j] += i
        end
    end
    @test stops() do
        @cancellable for i in 1:FOREVER[]
            i % 7 == 0 || continue
            v[1] += i
        end
    end
    @test stops(
        () -> @cancellable while true
            push!(v, pop!(v))
        end
    )
    @test stops() do
        s = 0.0
        @cancellable @simd for i in 1:FOREVER[]
            s += sqrt(i)
        end
        s
    end
    @test stops(() -> @cancellable [(v[1] += i; nothing) for i in 1:(FOREVER[] ÷ 2)])
    @test stops(() -> @cancellable [i for i in 1:FOREVER[] if scramble(i % UInt) == 0])
    @test stops(() -> @cancellable sum(scramble(i % UInt) for i in 1:FOREVER[]))
    @test stops(
        () -> @cancellable map(
            n -> (
                while n > 0
                    v[1] += 1
                end
            ),
            [1],
        )
    )
    @test stops() do
        @cancellable @sync Threads.@spawn for i in 1:FOREVER[]
            v[1] ⊻= scramble(i % UInt) % Int
        end
    end
    @test stops() do
        @cancellable Threads.@threads for i in 1:(FOREVER[] ÷ 2)
            v[1] ⊻= scramble(i % UInt) % Int
        end
    end
end

@testset "the kernels keep their results and their vectors" begin
    plain, ours = kernel_module(nothing), kernel_module(nothing, cancellable)
    for (name, run) in workloads()
        first_call = Ref{Any}()
        run((arguments...) -> (first_call[] = arguments; nothing))
        types = typeof.(first_call[])
        outcomes = map((plain, ours)) do home
            f, arguments = invokelatest(getglobal, home, name), deepcopy(first_call[])
            vectors = Set(
                m.match
                for m in eachmatch(r"(load|store) <\d+ x \w+>", invokelatest(ir_of, f, types))
            )
            (invokelatest(f, arguments...), name === :list_sum ? () : arguments, vectors)
        end
        @test outcomes[1][1:2] == outcomes[2][1:2]
        @test outcomes[1][3] ⊆ outcomes[2][3]
        @test :unstoppable ∉ invokelatest(loops_of, invokelatest(getglobal, ours, name), types) ||
            name in (:tally!, :sieve!, :knapsack!, :edit_distance!)
    end
end

@testset "strips cover exactly the loop's iterations" begin
    @cancellable function running!(v, first, last, stop)
        total = 0
        @inbounds for i in first:last
            total += i
            v[i] = total
            i == stop && return -total
        end
        return total
    end
    for n in (0, 1, 16383, 16384, 16385, 32768, 40_000), stop in (0, 16384, 16385)
        v, last = zeros(Int, 40_001), 0 < stop <= n ? stop : n
        @test running!(v, 1, n, stop) == (last == stop > 0 ? -1 : 1) * sum(1:last)
        @test v == [cumsum(1:last); zeros(Int, 40_001 - last)]
    end
end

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
            documented(FOREVER[])
        finally
            cleaned[] = documented(10^6)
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
        Base.donotdelete(documented(n))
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

@cancellable count_up(n) = (
    x = UInt(1);
    for _ in 1:n
        x = scramble(x)
    end;
    x
)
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

@noinline pure_helper(x) = scramble(x)

function mixed(v, n)
    @cancel_check
    x = UInt(n)
    for _ in 1:n
        x = pure_helper(x)
    end
    for i in eachindex(v)
        v[i] = x
    end
    @ccall usleep(0::Cuint)::Cint
    println(devnull, Any[v][1])
    return x
end
const MIXED_ENDS = @__LINE__() - 1

@testset "explain" begin
    found = explain(mixed, (Vector{UInt}, Int)).findings
    at(offset, kind) = only(f for f in found if MIXED_ENDS + offset in f.lines && f.kind === kind)
    @test all(f -> f.file == @__FILE__, found)
    @test at(-8, :loop).status === :region
    @test at(-8, :call).text == "call to pure_helper is covered by a region"
    @test at(-5, :loop).text ==
        "loop cannot be stopped: it has a side effect, a store on line $(MIXED_ENDS - 5), and no poll"
    @test occursin(r"call to usleep .* foreign code", at(-3, :call).text)
    @test occursin(
        "$(basename(@__FILE__)):",
        sprint(show, MIME"text/plain"(), explain(mixed, (Vector{UInt}, Int))),
    )

    @test loops_of(count_up, (Int,)) == [:region]
    @cancellable nested!(m) = for j in axes(m, 2), i in 1:4
        m[i, j] = scramble(m[i, j])
    end
    @test loops_of(nested!, (Matrix{UInt},)) ⊆ [:polls, :short]
    # The entry, and the outer loop.
    @test count("call void @rl_attend", ir_of(nested!, (Matrix{UInt},))) == 2
    @test_throws "concrete" explain(count_up, (Integer,))
    @test_throws "no method" explain(count_up, (Int, Int))
end
