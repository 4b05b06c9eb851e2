# Runs Julia's own test files under our passes, with the IR verifier on after each of them.

const MODES = ["passes", "autocancel"]

# A crash or a hang is a failure too.
function run_julia_tests(name, mode; is_stock = false)
    prelude = is_stock ? "" : "import RustLowering; @assert !isempty(RustLowering.stats());"
    # Code gets checks only under a token, and some tests notice that they are in a dynamic scope.
    in_scope = is_stock ?
        "Base.ScopedValues.with(f, Base.ScopedValues.ScopedValue(0) => 1)" :
        "RustLowering.with_timeout(f, Inf)"
    call = mode == "autocancel" ? in_scope : "f()"
    code = "$prelude around(f) = $call; include(popfirst!(ARGS))"
    files = [joinpath(@__DIR__, "run_one.jl"), joinpath(Support.JULIA_TESTS, "$name.jl")]
    env = ["RUSTLOWERING_AUTOCANCEL" => string(Int(mode == "autocancel"))]
    return mktemp() do report, _
        result = Support.run_julia(`--depwarn=error -e $code $files $report`; env, limit = 800)
        lines = readlines(report)
        finished = result.ok && !isempty(lines)
        failures = finished ? lines[2:end] : [result.timed_out ? "timed out" : "crashed"]
        (; passed = finished ? parse(Int, lines[1]) : 0, failures, result.output)
    end
end

# Some of the tests need a source build of Julia. A failure is ours if stock Julia does not have it.
function our_failures(name, mode, result)
    isempty(result.failures) && return String[]
    inherited = setdiff(
        run_julia_tests(name, mode; is_stock = true).failures,
        ["timed out", "crashed"],
    )
    return setdiff(result.failures, inherited)
end
