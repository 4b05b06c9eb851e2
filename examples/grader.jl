# Grades submissions that know nothing of RustLowering, each under a limit, all in this one process.
#
#     julia --project examples/grader.jl [SECONDS [FILE...]]
#
# A submission defines `count_primes(n)`. Without files, it grades those in examples/submissions.

using Printf: @printf
using RustLowering

const ANSWERS = (10 => 4, 1000 => 168, 100_000 => 9592)

function check(file::String)::String
    sandbox = Module(:Submission)
    Base.include(sandbox, file)
    for (n, expected) in ANSWERS
        answer = invokelatest(() -> sandbox.count_primes(n))
        answer == expected || return "wrong: $answer primes up to $n"
    end
    return "correct"
end

function verdict(file::String, seconds::Float64)::String
    try
        return with_timeout(() -> check(file), seconds)
    catch error
        error isa CancellationRequest && return error.result === nothing ? "stopped" : "late"
        return "failed: $(nameof(typeof(error isa LoadError ? error.error : error)))"
    end
end

function grade(seconds::Float64, files::Vector{String})::Nothing
    RustLowering.autocancel!(true)
    # Code is compiled again when it first runs under a limit. No submission should pay for `include`.
    with_timeout(() -> mktemp((empty, _) -> Base.include(Module(), empty)), Inf)
    @printf "%-24s %8s  %s\n" "submission" "seconds" "verdict"
    for file in files
        text, elapsed = @timed verdict(file, seconds)
        @printf "%-24s %8.2f  %s\n" basename(file) elapsed text
    end
    return nothing
end

let files = length(ARGS) > 1 ? ARGS[2:end] : readdir(joinpath(@__DIR__, "submissions"); join = true)
    grade(parse(Float64, get(ARGS, 1, "2")), files)
end
