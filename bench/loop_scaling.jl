# The time of each of our passes on a function, and on one that is ten times as large.

using RustLowering

include("support.jl")
include("../test/licm/shapes.jl")

const ROUNDS = 3

# The best seconds for each of our passes, and for all passes.
function seconds(shape::Function, n::Int)::Dict{String, Float64}
    function once(_)
        f = shaped(shape, n)
        (; passes) = RustLowering.pass_profile(() -> precompile(f, SHAPE_ARGUMENTS))
        times = Dict(name => stats.seconds for (name, stats) in passes)
        all = sum(values(times))
        return push!(filter(startswith("rust-") ∘ first, times), "all of the pipeline" => all)
    end
    return mapreduce(once, mergewith(min), 1:ROUNDS)
end

function main(n::Int = 20)::Nothing
    for (name, shape) in SHAPES
        small, large = seconds(shape, n), seconds(shape, 10n)
        rows = [
            [pass, time_text(small[pass]), time_text(time), ratio_text(time / small[pass])]
            for (pass, time) in sort(collect(large); by = last, rev = true)
        ]
        print_table(name, ["pass", "$n parts", "$(10n) parts", "ratio"], rows)
        flush(stdout)
    end
    return nothing
end

main(parse.(Int, ARGS)...)
