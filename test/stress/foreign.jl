# The storm's work in foreign code. A stop takes a millisecond or more, so these come seldom.

using LinearAlgebra: BLAS, mul!

# A product of small matrices has many pieces.
BLAS.set_num_threads(1)
RustLowering.Foreign.LEAST_BYTES[] = 0
RustLowering.Foreign.PIECE_MULTIPLICATIONS[] = 20_000

# Whole numbers, so that the order of a sum does not matter.
const FACTOR = Float64.(rand(Xoshiro(1), -9:9, 96, 96))
const NUMBER = big(3)^70_000

product() = mul!(similar(FACTOR), FACTOR, FACTOR)
square() = NUMBER * NUMBER
sine() = setprecision(() -> sin(big(π) / 7), 8192)
search() = match(r"(a+)+[bc]", "aaaaaaaa aab").offset

# Each has a short call with its value, which finds a library that a stop has left broken, and a long one.
const FOREIGN = [
    (product, product(), () -> foreach(_ -> product(), 1:typemax(Int))),
    (square, square(), () -> big(3)^(10^8)),
    (sine, sine(), () -> setprecision(() -> sin(big(π) / 7), 10^6)),
    (search, search(), () -> occursin(r"(a+)+[bc]", SUBJECT)),
]
const SUBJECT = ("a"^20 * " ")^10_000

function calling_foreign_code(random)
    short, expected, long = rand(random, FOREIGN)
    # A limit that has run out would end these before they begin.
    with(CANCEL_TOKEN => nothing) do
        with_timeout(short, 1000) == expected || fail("$short gave a wrong value")
        with_timeout(long, 5.0e-4 * rand(random))
    end
    return fail("a foreign call was not stopped")
end

# Its references must outlast the collections that are put off, or called off, for its sake.
function in_unknown_call()
    kept = build(7)
    @ccall uv_sleep(8::Cuint)::Cvoid
    total_of(kept) == 28_000 || fail("abandoned work lost a root")
    return spin(typemax(Int))
end

function abandoning()
    try
        with(() -> with_timeout(in_unknown_call, 1.0e-3; grace = 1.0e-3), CANCEL_TOKEN => nothing)
    catch error
        work = error.abandoned
        work === nothing || with(() -> wait(work.task; throw = false), CANCEL_TOKEN => nothing)
        rethrow()
    end
end
