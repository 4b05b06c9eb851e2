# Runs the `test_*.jl` files under this folder, or those whose path contains one of the arguments.
# Each file has a Julia process of its own and a time limit, and one more runs than there are
# cores, since many of them wait.

include("support/Support.jl")

const SECONDS_A_FILE = 900

# These start first, so that no core is left alone with a long file at the end.
const SLOW_FIRST = split(
    "setup/test_install custom plugin docs streams test_cancellable foreign stress test_deployments test_workers julia_suite test_hook deadlines transform interrupt",
)

# These run only when an argument names them, as in `make test-all`.
const LONG = [
    "setup/test_install.jl",
    "setup/test_artifact.jl",
    "setup/test_deployments.jl",
    "setup/test_workers.jl",
    "julia_suite/test_sample.jl",
    "deadlines/test_stuck_sets.jl",
    "streams/test_one_thread.jl",
]

function test_files(patterns)
    files = String[]
    for (folder, _, names) in walkdir(@__DIR__), name in names
        startswith(name, "test_") && endswith(name, ".jl") || continue
        push!(files, relpath(joinpath(folder, name), @__DIR__))
    end
    filter!(file -> isempty(patterns) ? file ∉ LONG : any(occursin(file), patterns), files)
    isempty(files) && error("no test file's path contains ", join(repr.(patterns), " or "))
    rank(file) = something(findfirst(occursin(file), SLOW_FIRST), length(SLOW_FIRST) + 1)
    return sort!(files; by = file -> (rank(file), file))
end

# Returns the numbers of passed and failed tests. A crash or a hang counts as a failure.
function run_file(file)
    started = time()
    result, counts = mktemp() do path, _
        script = joinpath(@__DIR__, "support", "run_file.jl")
        Support.run_julia(`$script $file $path`; limit = SECONDS_A_FILE), read(path, String)
    end
    passed, failed, busy = isempty(counts) ? (0, 1, 0) : parse.(Int, split(counts))
    result.ok || (failed = max(failed, 1))
    verdict = if result.timed_out
        "TIMED OUT"
    elseif isempty(counts) || (!result.ok && result.exitcode != 1)
        "CRASHED"
    else
        failed == 0 ? "ok" : "FAILED"
    end
    seconds = round(time() - started; digits = 1)
    line = "$(rpad(verdict, 10))$(rpad(file, 52))$(lpad(passed, 7)) tests$(lpad(seconds, 8)) s"
    print(result.output, "$line$(lpad(busy, 5)) s of processor\n")
    flush(stdout)
    return (; file, passed, failed)
end

let files = test_files(ARGS)
    # Once, so that the files do not all wait for the same precompilation.
    Support.passes_in_child(`-e "using RustLowering, Test; RustLowering.verify!(true)"`) || exit(1)
    results = asyncmap(run_file, files; ntasks = Support.CORES + 1)
    failures = [result.file for result in results if result.failed > 0]
    isempty(failures) || println("\nFailures in ", join(failures, ", "))
    passed, failed = sum(r -> r.passed, results), sum(r -> r.failed, results)
    println("$passed passed, $failed failed")
    isempty(failures) || exit(1)
end
