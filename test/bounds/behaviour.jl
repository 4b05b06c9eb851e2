# What a program can see of a nest is what it sees at -O0.

using RustLowering
using Test

const LOOPS = quote
    shift!(to, from, n, by) = for i in 1:n
        to[i] = from[i + by] + 1
    end
    scatter!(a, n, step, by) = for i in 1:n
        a[i * step + by] = i
    end
    columns!(out, x, n) = for j in 1:n
        @views out[:, j] .= x[:, j] .* 2 .+ x[:, 1]
    end
    fused!(out, a, b, c) = (out .= a .* b .+ c .* a .- b; nothing)
    total(x, n) = (
        sum = 0.0;
        for i in 1:n
            sum += x[i]
        end;
        sum
    )
    simd_total(x, n) = (
        sum = 0.0;
        @simd for i in 1:n
            sum += x[i]
        end;
        sum
    )
    function weigh!(out, x, y, n)
        for j in 1:n, i in 1:3
            out[i, j] = muladd(x[i], y[i], out[i, j])
        end
    end
    function overlapping!(all, n)
        to = view(all, 2:(n + 1))
        @simd ivdep for i in 1:n
            to[i] = all[i] + 1
        end
    end
    function shared_product(x, y)
        sum = 0.1
        for i in 2:length(x)
            sum = muladd(x[i], y[i], sum) - x[i - 1] * y[i - 1]
        end
        return sum
    end

    link!(to, from, n) = for i in 1:n
        to[i] = from[i + 1]
    end
    replacing!(rows, other, n) = for i in 1:n
        rows[1][i] = i
        rows[i] = i > 9 ? other : rows[1]
        i == 12 && (rows[1] = other)
    end

    @noinline halve!(a, now) = now && resize!(a, length(a) >> 1)
    by_callee!(a, n) = for i in 1:n
        a[i] = i
        halve!(a, i == 9)
    end
    @noinline arm!(a) = (finalizer(_ -> resize!(a, 20), Ref(0)); nothing)
    function by_finalizer!(a, n)
        for i in 1:n
            a[i] = i
            i == 9 && (arm!(a); GC.gc())
        end
    end
end

module Optimised end
module Reference
    Base.Experimental.@optlevel 0
end
foreach(scope -> Core.eval(scope, LOOPS), (Optimised, Reference))

function outcome(scope, name, arguments)
    result = try
        getglobal(scope, name)(arguments...)
    catch error
        error isa BoundsError || rethrow()
        (:thrown, findfirst(argument -> argument === error.a, arguments), error.i)
    end
    return result, arguments
end

agrees(build, name) = isequal(outcome(Optimised, name, build()), outcome(Reference, name, build()))
fractions(dims...) = reshape([1 / i for i in 3:(prod(dims) + 2)], dims)

@testset "an error comes in the same iteration, after the same stores" begin
    @test outcome(Optimised, :shift!, (zeros(Int, 9), collect(1:7), 9, 1)) ==
        ((:thrown, 2, (8,)), ([3:8; 0; 0; 0], 1:7, 9, 1))
    @test all(Iterators.product(38:41, 38:41, -1:1)) do (to, from, by)
        agrees(() -> (zeros(Int, to), collect(1:from), 40, by), :shift!)
    end
    @test all(n -> agrees(() -> (zeros(3, 8), fractions(3, 9), n), :columns!), 7:10)
end

@testset "arrays that share memory" begin
    window(memory, start) = Base.wrap(Array, memoryref(memory, start), (100,))
    shared(gap) = (memory = Memory{Int}(1:200); (window(memory, 50), window(memory, 50 + gap)))
    @test all(gap -> agrees(() -> (shared(gap)..., 100, 0), :shift!), -33:33)
    @test all(gap -> agrees(() -> (shared(gap)..., reverse(shared(1))...), :fused!), -2:2)
end

@testset "indices that overflow" begin
    extremes = (0, 1, -1, 1 << 62, typemin(Int), typemin(Int) + 1, typemax(Int))
    @test all(Iterators.product(extremes, extremes)) do (step, by)
        agrees(() -> (zeros(Int, 20), 12, step, by), :scatter!)
    end
end

@testset "stores of references" begin
    @test all(n -> agrees(() -> (fill("", 20), string.(1:20), n), :link!), 18:21)
    @test agrees(() -> ([zeros(Int, 20) for _ in 1:20], zeros(Int, 15), 20), :replacing!)
end

@testset "an array that is resized meanwhile" begin
    @test first(outcome(Optimised, :by_callee!, (zeros(Int, 40), 40))) == (:thrown, 1, (21,))
    @test first(outcome(Optimised, :by_finalizer!, (zeros(Int, 40), 40))) == (:thrown, 1, (21,))
end

@testset "floating point rounds as it does without the pass" begin
    @test agrees(() -> (fractions(1000), 1000), :total)
    # -O0 neither fuses a `muladd` nor regroups under `@simd`, so the reference is -O2 without the pass.
    outcomes(scope) = [
        outcome(scope, :weigh!, (fractions(3, 50), fractions(3), fractions(3) .+ 0.1, 50)),
        outcome(scope, :shared_product, (sin.(0.37 .* (1:100)), cos.(0.37 .* (1:100)))),
        outcome(scope, :overlapping!, (zeros(101), 100)),
        outcome(scope, :simd_total, (fractions(1000), 1000)),
    ]
    ours = outcomes(Optimised)
    RustLowering.disable!("rust-bounds-checks")
    stock = Module()
    Core.eval(stock, LOOPS)
    @test isequal(ours, invokelatest(outcomes, stock))
    RustLowering.enable!("rust-bounds-checks")
end

mutable struct Holder
    values::Vector{Float64}
end

@inline assume(condition) = Base.llvmcall(
    (
        """
    declare void @llvm.assume(i1)
    define void @entry(i8 %condition) alwaysinline {
      %bit = trunc i8 %condition to i1
      call void @llvm.assume(i1 %bit)
      ret void
    }""",
        "entry",
    ),
    Cvoid,
    Tuple{Bool},
    condition,
)

function assuming!(out, box, n, k)
    object = box[]
    for i in 1:n
        out[i] = 1
        if k > 5
            assume(object isa Holder)
            out[i] += (object::Holder).values[i]
        end
    end
    return out
end

function assuming_first!(out, box, n, k)
    object = box[]
    assume((k <= 5) | (object isa Holder))
    for i in 1:n
        out[i] = 1
        k > 5 && (out[i] += (object::Holder).values[i])
    end
    return out
end

@testset "the guard reads no field on the word of an assumption" begin
    for loop in (assuming!, assuming_first!)
        @test invokelatest(loop, zeros(30), Ref{Any}(12345), 30, 0) == ones(30)
    end
end

@inline cast(object) = Base.llvmcall("ret ptr addrspace(10) %0", Holder, Tuple{Any}, object)

function casting!(out, box, n, k)
    object = box[]
    for i in 1:n
        out[i] = 1
        k > i && (out[i] += cast(object).values[i])
    end
    return out
end

@testset "nor on the word of a cast that is never reached" begin
    # The second is known to be as large as a `Holder`.
    for box in (Ref{Any}(12345), Ref(Ref(12345)))
        @test invokelatest(casting!, zeros(30), box, 30, 0) == ones(30)
    end
end

@test RustLowering.stats()["rust-bounds-checks"].changed >= 4
