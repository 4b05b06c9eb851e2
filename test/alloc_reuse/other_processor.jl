# Native methods of an image that was built for a processor with no fused multiply-add.

using Test

const IMAGE = """
    module ForAnyProcessor
    @inline total(v) = (s = 0.0; @simd for x in v; s += x; end; s)
    @inline horner(v) = (s = 0.0; for c in v; s = muladd(s, 0.9991, c); end; s)
    @inline boxed_horner(v) = [horner(v)]
    @inline boxed_first(v) = [v[1]]
    foreach(f -> precompile(f, (Vector{Float64},)), (total, horner, boxed_horner, boxed_first))
    end"""

let folder = mktempdir()
    write(joinpath(folder, "ForAnyProcessor.jl"), IMAGE)
    pushfirst!(LOAD_PATH, folder)
    pushfirst!(DEPOT_PATH, folder)
    withenv(() -> @eval(using ForAnyProcessor), "JULIA_CPU_TARGET" => "generic")
end

function repeated!(results, f::F, v) where {F}
    for index in eachindex(results)
        results[index] = only(@noinline f(copy(v)))
    end
    return results
end

@testset "$f gives one result" for (f, is_reused) in (
        ForAnyProcessor.total => true,
        ForAnyProcessor.horner => true,
        ForAnyProcessor.boxed_first => true,
        ForAnyProcessor.boxed_horner => false,
    )
    v, results = sin.(1:3000), zeros(100)
    @test unique(repeated!(results, f, v)) == [only(invokelatest(f, v))]
    @test (@allocated(repeated!(results, f, v)) < 50 * sizeof(v)) == is_reused
end
