# How soon foreign calls stop, what the stops leave behind, and what a limit costs them.
# `foreign.jl [STOPS [MATRIX_STOPS [ROUNDS]]]`, where a zero leaves a part out. See docs/foreign.md.

include("support.jl")

using LinearAlgebra, Random, RustLowering

const STOPS, MATRIX_STOPS, ROUNDS = get.(Ref(parse.(Int, ARGS)), 1:3, (1000, 1000, 5))

# As a cancel handler, this notes the processor time at the deadline.
const CLOCK = joinpath(mktempdir(), "clock.so")
let source = "#include <time.h>\nvoid now(void *t) { clock_gettime(CLOCK_PROCESS_CPUTIME_ID, t); }"
    run(pipeline(`cc -x c -shared -fPIC -o $CLOCK -`; stdin = IOBuffer(source)))
end

const Time = Base.RefValue{Tuple{Int, Int}}
in_seconds(time::Time)::Float64 = time[][1] + time[][2] / 1.0e9

function processor_time()::Float64
    time = Ref((0, 0))
    @ccall CLOCK.now(time::Ptr{Cvoid})::Cvoid
    return in_seconds(time)
end

function allocated()::Int
    foreach(_ -> GC.gc(), 1:2)
    counts = @ccall mallinfo2()::NTuple{10, Int}
    return counts[5] + counts[8]
end

const DEADLINE = Ref((0, 0))

# How long `job` goes on after a deadline, by the clock and in processor time.
function lateness(job::Function, limit::Float64)::Tuple{Float64, Float64}
    started, has_ended = Ref(0.0), Ref(false)
    try
        with_timeout(limit) do
            started[] = time()
            RustLowering.with_cancel_handler(
                cglobal((:now, CLOCK)),
                pointer_from_objref(DEADLINE),
            ) do
                job()
                has_ended[] = true
            end
        end
    catch error
        error isa CancellationRequest || rethrow()
    end
    has_ended[] && error("a job was not stopped")
    late = processor_time() - in_seconds(DEADLINE)
    # On a busy machine the limit may end before the job begins.
    return DEADLINE[] == (0, 0) ? lateness(job, 2limit) : (time() - started[] - limit, late)
end

function stop_row(name::String, stops::Int, jobs::Function...)::Tuple
    random, clock, processor = Xoshiro(1), zeros(stops), zeros(stops)
    foreach(job -> (lateness(job, 0.05); lateness(job, 0.05)), jobs)
    before = allocated()
    for stop in 1:stops
        DEADLINE[] = (0, 0)
        limit = 0.001 + 0.019rand(random)
        clock[stop], processor[stop] = lateness(jobs[mod1(stop, end)], limit)
    end
    growth = allocated() - before
    times = (median(processor), maximum(processor), median(clock), maximum(clock))
    return (name, stops, map(time_text, times)..., "$growth B")
end

const A, B = (big(1) << 100_000_000) ÷ 7, (big(1) << 50_000_000) ÷ 11
const THIRD = BigFloat(1 // 3; precision = 10^7)
const SUBJECT = ("a"^20 * " ")^100_000
const M = Matrix(Symmetric(rand(Xoshiro(1), 3000, 3000) + 3000I))
const C = copy(M)

precisely(f::Function) = () -> setprecision(f, 10^7)

const MATRIX_JOBS = [
    "gemm" => () -> mul!(C, M, M),
    "syrk" => () -> BLAS.syrk!('U', 'N', 1.0, M, 0.0, C),
    "trsm" => () -> BLAS.trsm!('L', 'U', 'N', 'N', 1.0, M, copyto!(C, M)),
    "getrf" => () -> LAPACK.getrf!(copyto!(C, M)),
    "potrf" => () -> LAPACK.potrf!('U', copyto!(C, M)),
    "geqrt" => () -> LAPACK.geqrt!(copyto!(C, M), 36),
]

number_rows()::Vector = Any[
    stop_row(
        "GMP",
        STOPS,
        () -> big(3)^(10^8),
        () -> A * B,
        () -> A ÷ B,
        () -> factorial(big(10^7)),
        () -> string(A),
    ),
    stop_row(
        "MPFR",
        STOPS,
        precisely(() -> big(π)),
        precisely(() -> exp(THIRD)),
        precisely(() -> log(THIRD)),
        precisely(() -> sin(THIRD)),
    ),
    stop_row("PCRE", STOPS, () -> occursin(r"(a+)+[bc]", SUBJECT)),
]

let rows = STOPS == 0 ? Any[] : number_rows()
    for threads in (MATRIX_STOPS == 0 ? () : (1, 2))
        BLAS.set_num_threads(threads)
        push!(rows, stop_row("BLAS and LAPACK, $threads", MATRIX_STOPS, last.(MATRIX_JOBS)...))
    end
    header = ("", "stops", "median, processor", "worst", "median, clock", "worst", "heap's growth")
    print_table("Lateness", header, rows)
    flush(stdout)
end

function cost_row(name::String, job::Function, target; calls::Int = 1, rounds::Int = ROUNDS)::Tuple
    function measure()
        started = processor_time()
        foreach(_ -> Base.donotdelete(job()), 1:calls)
        return (processor_time() - started) / calls
    end
    times = interleaved(measure, () -> with_timeout(measure, 1000); rounds)
    return (name, minimum.(times)..., target)
end

const SMALL, TINY, MEDIUM = big(3)^70, rand(4, 4), big(3)^1_000_000
const PRODUCT, NEAR_ONE = similar(TINY), BigFloat(0.9)

BLAS.set_num_threads(1)
ROUNDS == 0 ||
    print_ratios(
        "Processor time under a limit",
        Any[
            (cost_row(name, job, 1.03) for (name, job) in MATRIX_JOBS)...,
            cost_row("product of 25,000 limbs", () -> MEDIUM * MEDIUM, nothing; rounds = 20),
            cost_row("product of 2 limbs", () -> SMALL * SMALL, nothing; calls = 10^4, rounds = 20),
            cost_row(
                "product of 256 bits",
                () -> NEAR_ONE * NEAR_ONE,
                nothing;
                calls = 10^4,
                rounds = 20,
            ),
            cost_row(
                "4x4 gemm",
                () -> mul!(PRODUCT, TINY, TINY),
                nothing;
                calls = 10^4,
                rounds = 20,
            ),
            cost_row(
                "short match",
                () -> occursin(r"a+b", "caab"),
                nothing;
                calls = 10^4,
                rounds = 20,
            ),
        ],
    )
