# What `@cancellable` stops, and that it changes no result.

include("common.jl")
include("../../bench/cancellable/kernels.jl")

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

@testset "a loop that ends in an inner loop" begin
    v = rand(UInt, 2000)
    for inner in (3, 500, 2000, :(length(v)))
        f = @eval @cancellable function (v, rounds)
            isempty(v) && return
            while rounds > 0
                rounds -= 1
                for i in 1:$inner
                    @inbounds v[i] = scramble(v[i])
                end
            end
        end
        @test stops(() -> invokelatest(f, v, FOREVER[]))
    end
end

mutable struct Buffer
    data::NTuple{256, UInt}
    Buffer() = new()
end

@testset "a loop whose stores to the stack are vectorised" begin
    @cancellable function masked(v, rounds)
        buffer, total = Buffer(), UInt(0)
        GC.@preserve buffer begin
            cells = Ptr{UInt}(pointer_from_objref(buffer))
            for round in 1:rounds
                for i in 1:(length(v) % 256)
                    x = @inbounds v[i] + round
                    isodd(x) && unsafe_store!(cells, x, i)
                end
                total += unsafe_load(cells, round % 256 + 1)
            end
        end
        return total
    end
    v = rand(UInt, 200)
    @test stops(() -> masked(v, FOREVER[]))
end

const BUMPS = Ref(0)

@testset "a loop after a region that does not cover it" begin
    live = CancellationToken(CancellationTokenSource())
    @test stops() do
        n = FOREVER[]
        @cancel_check live
        x = UInt(1)
        @cancellable for _ in 1:n
            x = scramble(x)
        end
        x
    end
    @cancellable function after_token(token, n)
        @cancel_check token
        x = UInt(1)
        for _ in 1:n
            x = scramble(x)
        end
        return x
    end
    @test stops(() -> after_token(live, FOREVER[]))
    # `middle` may be compiled before `bump`, whose store then ends the region. The order varies.
    for _ in 1:12
        bump, middle = gensym(), gensym()
        top = @eval begin
            @noinline $bump(n) = (BUMPS[] += 1; n < 0 ? $middle(n + 1) : n)
            @noinline $middle(n) = $bump(n) + 1
            $middle(1)
            @cancellable function (n)
                @cancel_check
                x = $middle(n) % UInt
                for _ in 1:n
                    x = scramble(x)
                end
                return x
            end
        end
        invokelatest(top, 1)
        @test stops(() -> invokelatest(top, FOREVER[]), 0.01)
    end
end

module Library
    using RustLowering
    macro private(x)
        return :(2 * $(esc(x)))
    end
    macro twice_sum(n)
        return quote
            total = 0
            @cancellable for i in 1:$(esc(n))
                total += @private(i)
            end
            total
        end
    end
end

@testset "the code keeps its meaning" begin
    twice_sum(n) = Library.@twice_sum n
    @test twice_sum(3) == 12
    @test_throws CancellationRequest under(() -> twice_sum(FOREVER[]), cancelled_source())
    definition = :(
        @noinline Base.@propagate_inbounds function f(x, y = 1; z = 2)
            @nospecialize x
            return x
        end
    )
    annotations = map((definition, :(@cancellable $definition))) do code
        home = Module()
        Core.eval(home, :(using RustLowering))
        map(invokelatest(methods, Core.eval(home, code))) do method
            source = Base.uncompressed_ast(method)
            (method.nargs, method.nospecialize, source.inlining, source.propagate_inbounds)
        end |>
            sort
    end
    @test annotations[1] == annotations[2]
    @test_throws "not a module" @macroexpand @cancellable module Inner end
end
