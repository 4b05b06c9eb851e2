# `every_pass.jl [PLACE...]` tries each pass of LLVM's and Julia's, and each of its parameters, as a
# pipeline string. A string may be refused, but it must not end the process, hang or change a result.
# A place is `opt` or a position in the JIT. `make every-pass` runs this.

using RustLowering

include("../support/Support.jl")

const PLACES = ["opt", "BeforeOptimization", "AfterVectorization", "AfterOptimization"]

# The strings that fail at a place, each with what the process said last. A new process goes on
# after each of them.
function failures_at(place::String)::Vector{String}
    failures, next = String[], 1
    while true
        result = Support.run_julia(
            `-t1,0 $(joinpath(@__DIR__, "try_passes.jl")) $place $next`;
            limit = 1800,
        )
        result.ok && return failures
        tried = collect(eachmatch(r"^trying (\d+) (.*)\n"m, result.output))
        isempty(tried) && error(last(result.output, 2000))
        said = strip(result.output[(last(tried).offset + ncodeunits(last(tried).match)):end])
        push!(failures, last(tried)[2])
        println("$place: $(last(failures)): ", first(replace(said, '\n' => ' '), 200))
        flush(stdout)
        next = parse(Int, last(tried)[1]) + 1
    end
end

let failures = mapreduce(failures_at, vcat, isempty(ARGS) ? PLACES : ARGS)
    println(length(failures), " pipeline strings fail")
    exit(isempty(failures) ? 0 : 1)
end
