# GMP and MPFR.

include("common.jl")

using Base.GMP: MPZ

gmp_allocator() = unsafe_load(cglobal((:__gmp_allocate_func, Base.GMP.libgmp), Ptr{Cvoid}))

# The bytes that `malloc` has handed out, from its heaps and in mappings of their own.
function allocated()
    GC.gc()
    GC.gc()
    counts = @ccall mallinfo2()::NTuple{10, Int}
    return counts[5] + counts[8]
end

const ALLOCATOR = gmp_allocator()
const HUGE = (big(1) << 200_000_000) ÷ 7
const HALF = (big(1) << 100_000_000) ÷ 11
const DIGITS = "7"^30_000_000

precisely(f, bits = 50_000_000) = () -> setprecision(f, bits)

@testset "long operations stop, first on a worker thread" begin
    @test on_worker(() -> is_stopped(() -> big(3)^(10^9)))
    for f in (
            () -> HUGE * HALF,
            () -> divrem(HUGE, HALF),
            () -> gcd(HUGE, HALF),
            () -> powermod(big(3), HALF, HALF >> 99_990_000),
            () -> factorial(big(10^8)),
            () -> string(HUGE),
            () -> parse(BigInt, DIGITS),
            precisely(() -> big(π)),
            precisely(() -> exp(BigFloat(1) / 3)),
            precisely(() -> log(BigFloat(3))),
            precisely(() -> string(BigFloat(1) / 3)),
            () -> sin(ldexp(BigFloat(1), 100_000_000)),
            () -> factorial(BigFloat(10^9)),
        )
        @test is_stopped(f, 0.1)
    end
end

@testset "a stopped update changes nothing" begin
    number = HUGE + 0
    @test is_stopped(() -> MPZ.mul!(number, HALF), 0.1)
    @test number == HUGE
end

const A, B = big(3)^200_000 + 2, big(7)^50_000

integers() = (
    A * B,
    MPZ.mul!(A + 0, B),
    divrem(A, B),
    fld(-A, B),
    gcdx(A, B),
    invmod(A, B),
    isqrt(A),
    big(3)^300_000,
    factorial(big(20_000)),
    string(-A),
    parse(BigInt, string(B)),
    tryparse(BigInt, string(B) * "x"),
)

floats() = setprecision(70_000) do
    x = BigFloat(2) / 3
    return big(π), exp(x), log(x), sincos(x), x^x, sqrt(x), string(x), factorial(BigFloat(1500))
end

@testset "results are the same, and so are errors" begin
    @test limited(integers) == integers()
    @test limited(floats) == floats()
    @test_throws DomainError limited(precisely(() -> log(BigFloat(-1)), 70_000))
    @test_throws DomainError limited(precisely(() -> sqrt(BigFloat(-1)), 70_000))
end

@testset "stops on two threads leave no memory, and the libraries as they were" begin
    expected, range = floats(), (Base.MPFR.get_emin(), Base.MPFR.get_emax())
    jobs = (() -> big(3)^(10^8), precisely(() -> sin(big(π) / 7), 3_000_000))
    storm() = count(step -> is_stopped(jobs[step % 2 + 1], 0.0005 * step), 1:20)
    both() = (other = Threads.@spawn storm(); storm() + fetch(other))
    both()
    before = allocated()
    @test both() == 40
    @test allocated() - before < 1 << 20
    @test floats() == on_worker(floats) == expected
    @test (Base.MPFR.get_emin(), Base.MPFR.get_emax()) == range
    @test gmp_allocator() == ALLOCATOR
    @test RustLowering.obstacle_here() === nothing
end
