# Usage: worker.jl VARIANT FILE
#
# Prints the names of the file's loops. Then it answers each line `QUESTION INDEX SIZE` with a number,
# for which it builds that loop's arguments anew. A size of -1 is the loop's own.

using InteractiveUtils: code_llvm

const VARIANT, FILE = ARGS
VARIANT in ("stock", "unchecked") || using RustLowering
VARIANT == "autocancel" && RustLowering.autocancel!(true)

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

const IR = IdDict{Function, String}()

function ir((f, arguments...)::Tuple)::String
    return get!(() -> sprint(io -> code_llvm(io, f, typeof.(arguments); debuginfo = :none)), IR, f)
end
vector_loops(call::Tuple)::Int = count(r"^vector\.body\d*:"m, ir(call))
instructions(call::Tuple)::Int = count(r"^  \S"m, ir(call))

function serve()::Nothing
    println(join((nameof(first(build(n))) for (n, build) in LOOPS), ' '))
    for line in eachline()
        question, index, size = split(line)
        n, build = LOOPS[parse(Int, index)]
        println(getglobal(Main, Symbol(question))(build(size == "-1" ? n : parse(Int, size))))
    end
    return nothing
end

VARIANT in ("cancellable", "autocancel") ? with_timeout(serve, 3600) : serve()
