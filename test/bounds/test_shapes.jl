# The loops of the benchmark lose their checks, and the user is told so.

using InteractiveUtils: code_llvm

const PROGRAMS = joinpath(pkgdir(RustLowering), "bench", "checked_loops", "programs.jl")

module Optimised end
module Reference
    Base.Experimental.@optlevel 0
end
foreach(scope -> Base.include(scope, PROGRAMS), (Optimised, Reference))

remarks(f, arguments...) = RustLowering.pass_remarks("rust-bounds-checks", f, typeof.(arguments))
kept(found) = [remark.message for remark in found if remark.kind === :missed]
ir(f, arguments...) = sprint(io -> code_llvm(io, f, typeof.(arguments); debuginfo = :none))

const VECTORISED = [
    :blur!,
    :apply_matrix!,
    :descend!,
    :add_outer_square!,
    :envelope!,
    :shift_up!,
    :back_substitute!,
    :offset_filter!,
    :jagged_add!,
    :mismatches,
]

@testset "$(nameof(first(build(n))))" for ((n, build), (_, model)) in zip(
        Optimised.LOOPS,
        Reference.LOOPS,
    )
    call = build(n)
    name, found = nameof(first(call)), remarks(call...)
    name in (:blend!, :recentre!) || @test any(remark -> remark.kind === :passed, found)
    # A broadcast may allocate, so the checks of a loop around one stay.
    name in (:gather!, :jagged_add!, :subset_sums!, :recentre!) || @test kept(found) == []
    name in VECTORISED && @test contains(ir(call...), "vector.body")
    for size in (0, 1, 4, 9, 37)
        (f, ours...), (g, theirs...) = build(size), model(size)
        @test repr(f(ours...)) == replace(repr(g(theirs...)), "Reference" => "Optimised")
    end
end

const FIRST_LINE = @__LINE__
function mixed!(out, x, index)
    for i in eachindex(index)
        at = index[i]
        value = x[at]
        out[i] = value
    end
end

@testset "remarks name the source line" begin
    found = @pass_remarks "rust-bounds-checks" mixed!([1], [1], [1])
    by_line = Dict(last(remark.frames).line - FIRST_LINE => remark.message for remark in found)
    @test by_line[4] == "kept a bounds check: the index is read from an array"
    @test by_line[5] == "removed a bounds check"
end

link!(to, from, n) = for i in 1:n
    to[i] = from[i + 1]
end

@testset "a store of a reference keeps no check" begin
    found = remarks(link!, [""], [""], 1)
    @test !isempty(found) && kept(found) == []
end

@noinline opaque(x) = Base.donotdelete(x)
calling(a, n) = for i in 1:n
    opaque(a[i])
end
squaring(a, n) = (
    total = 0;
    for i in 1:n
        total += a[(i >> 1) + 1]
    end;
    total
)
regrouping(a, n) = (
    total = 0.0;
    @simd for i in 1:n
        total += a[i]
    end;
    total
)

@testset "remarks say what kept a check" begin
    @test contains(only(kept(remarks(calling, [1], 1))), "the loop calls")
    @test contains(only(kept(remarks(squaring, [1], 1))), "no linear function")
    @test contains(only(kept(remarks(regrouping, [1.0], 1))), "give another result")
end

@testset "copies stop at the budget" begin
    nests = [
        :(
            for i in 1:n
                $((:(a[i + $k, $j] += 1) for k in 1:8)...)
            end
        )
        for j in 1:40
    ]
    found = invokelatest(remarks, @eval((a, n) -> ($(nests...); a)), [1;;], 1)
    @test any(remark -> remark.kind === :passed, found)
    @test any(contains("budget"), kept(found))
end
