# `make julia-tests`: a broad sample of Julia's own test files, or those named in the arguments, with
# our passes and again with automatic cancellation.

include("../support/Support.jl")
include("suite.jl")

const SAMPLE = split(
    """
    dict iterators sets reduce atomics strings/basic strings/search strings/util channels int tuple
    hashing bitset namedtuple keywordargs functional copy enums checked intrinsics intfuncs gmp regex
    iobuffer exceptions error scopedvalues simdloop vecelement llvmcall opaque_closure staged goto
    backtrace asyncmap combinatorics float16 some ordering
    """,
)

function report((name, mode))
    seconds = @elapsed result = run_julia_tests(name, mode)
    ours = our_failures(name, mode, result)
    inherited = length(result.failures) - count(in(ours), result.failures)
    isempty(ours) || println(result.output, "Stock Julia does not fail at: ", join(ours, ", "))
    println(
        rpad(isempty(ours) ? "ok" : "FAILED", 8),
        rpad(name, 20),
        rpad(mode, 12),
        "$(result.passed) passed in $(round(Int, seconds)) s",
        inherited > 0 ? "; $inherited fail in stock Julia too" : "",
    )
    flush(stdout)
    return [result.passed, length(ours)]
end

let jobs = [(name, mode) for name in (isempty(ARGS) ? SAMPLE : ARGS) for mode in MODES]
    passed, failed = sum(asyncmap(report, jobs; ntasks = Support.CORES))
    println("$passed passed, $failed failed")
    failed == 0 || exit(1)
end
