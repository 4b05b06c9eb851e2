# Usage: worker.jl VARIANT FILE
#
# Prints the names of the file's loops. Then, for each line `INDEX SIZE` that it reads, it builds that
# loop's arguments anew and answers with the seconds of one call. A size of -1 is the loop's own.

const VARIANT, FILE = ARGS
VARIANT in ("ours", "cancellable") && using RustLowering

is_function(code) = Meta.isexpr(code, :function)
with_markers(code) = is_function(code) ? :(RustLowering.@cancellable $code) : code
include(VARIANT == "cancellable" ? with_markers : identity, FILE)

@noinline function repeated(calls::Int, f::F, arguments::Vararg{Any, N})::Float64 where {F, N}
    started = time_ns()
    for _ in 1:calls
        Base.donotdelete(@noinline f(arguments...))
    end
    return (time_ns() - started) / 1.0e9 / calls
end

# The best of several batches, each so short that another process seldom interrupts it.
function seconds(call::Tuple)::Float64
    once = minimum(_ -> repeated(1, call...), 1:2)
    calls = clamp(round(Int, 5.0e-5 / once), 1, 2000)
    return minimum(_ -> repeated(calls, call...), 1:8)
end

function serve()::Nothing
    println(join((nameof(first(build(n))) for (n, build) in LOOPS), ' '))
    for line in eachline()
        index, size = parse.(Int, split(line))
        n, build = LOOPS[index]
        println(seconds(build(size < 0 ? n : size)))
    end
    return nothing
end

VARIANT == "cancellable" ? with_timeout(serve, 3600) : serve()
