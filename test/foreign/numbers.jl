# GMP and MPFR.

using Base.GMP: MPZ
using Base.ScopedValues: with

gmp_allocator() = unsafe_load(cglobal((:__gmp_allocate_func, Base.GMP.libgmp), Ptr{Cvoid}))

const ALLOCATOR = gmp_allocator()
const HUGE = (big(1) << 200_000_000) ÷ 7
const HALF = (big(1) << 100_000_000) ÷ 11
const LONG = setprecision(() -> BigFloat(1) / 7, 200_000_000)
const DIGITS = "7"^30_000_000

precisely(f, bits = 50_000_000) = () -> setprecision(f, bits)

# Whether `f` is stopped once it is in the library, however long it takes to compile.
function is_stopped_inside(@nospecialize(f))
    source = CancellationTokenSource()
    task = in_library(f, source)
    cancel!(source)
    return (found = fetch(task)) isa CancellationRequest && found.result === nothing
end

function in_library(@nospecialize(f), source)
    token = CancellationToken(source)
    task = Threads.@spawn with(() -> outcome(() -> invokelatest(f), 1000), CANCEL_TOKEN => token)
    timedwait(() -> gmp_allocator() != ALLOCATOR || istaskdone(task), 60; pollint = 0.002)
    sleep(0.005)
    return task
end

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
            () -> HUGE // HALF,
            () -> Base.unsafe_rational(big(1), HUGE) + Base.unsafe_rational(big(1), HALF),
            () -> Base.unsafe_rational(HUGE, HALF) < Base.unsafe_rational(HUGE + 1, HALF + 1),
            precisely(() -> big(π)),
            precisely(() -> inv(LONG), 200_000_000),
            precisely(() -> 2.5 / LONG, 200_000_000),
            precisely(() -> LONG * LONG * LONG, 200_000_000),
            precisely(() -> parse(BigFloat, DIGITS), 200_000_000),
            precisely(() -> exp(BigFloat(1) / 3)),
            precisely(() -> log(BigFloat(3))),
            precisely(() -> string(BigFloat(1) / 3)),
            () -> sin(ldexp(BigFloat(1), 100_000_000)),
            () -> factorial(BigFloat(10^9)),
        )
        @test is_stopped_inside(f)
    end
end

@testset "a stopped update changes nothing" begin
    number = HUGE + 0
    @test is_stopped_inside(() -> MPZ.mul!(number, HALF))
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
    [string(n; base, pad) for n in (A, -A), base in (2, 16, 37, 62), pad in (0, 1, 400_000)],
    parse(BigInt, string(B)),
    tryparse(BigInt, string(B) * "x"),
    6A // -4B,
    map(f -> f(A // B, (B + 2) // 3A), [+, -, *, /]),
    A // B + big(1) // 0,
)

floats() = setprecision(70_000) do
    x = BigFloat(2) / 3
    y = exp(x)
    functions = big(π), y, log(x), sincos(x), x^x, sqrt(x), factorial(BigFloat(1500))
    arithmetic = inv(x), 2.5 / x, div(7, x), x * y * y, rem(y, x, RoundNearest)
    texts = string(x), parse(BigFloat, string(y) * " "), tryparse(BigFloat, "x")
    return functions, arithmetic, texts
end

@testset "results are the same, and so are errors" begin
    @test limited(integers) == integers()
    @test limited(floats) == floats()
    @test_throws ArgumentError limited(() -> string(A; base = 63))
    @test_throws DomainError limited(precisely(() -> log(BigFloat(-1)), 70_000))
    @test_throws DomainError limited(precisely(() -> sqrt(BigFloat(-1)), 70_000))
end

@testset "a call starts no collection, and what it keeps is counted" begin
    write_huge() = string(HUGE)
    @test is_stopped_inside(write_huge) && is_stopped(write_huge)
    before = Base.gc_num().pause
    @test all(_ -> is_stopped(() -> HUGE * HALF, 0.002), 1:40)
    @test Base.gc_num().pause - before <= 1
    @test @allocated(is_stopped(write_huge, 0.002)) < 1 << 20
    @test limited(() -> @allocated A * B) >= (ndigits(A; base = 2) + ndigits(B; base = 2)) ÷ 8
end

@testset "a collection does not wait for a call" begin
    # This one allocates only at its start, and would take days.
    source = CancellationTokenSource()
    task = in_library(() -> powermod(big(3), HUGE, big(7)^1000), source)
    before = Base.gc_num().pause
    foreach(_ -> GC.gc(false), 1:3)
    @test Base.gc_num().pause >= before + 3 && !istaskdone(task)
    cancel!(source)
    @test fetch(task) isa CancellationRequest
    expected, paused = (integers(), floats()), Threads.@spawn limited(() -> (integers(), floats()))
    while !istaskdone(paused)
        GC.gc(false)
        sleep(0.005)
    end
    @test fetch(paused) == expected
end

@testset "stops on two threads leave no memory, and the libraries as they were" begin
    expected, range = floats(), (Base.MPFR.get_emin(), Base.MPFR.get_emax())
    jobs = (() -> big(3)^(10^8), precisely(() -> sin(big(π) / 7), 3_000_000))
    storm() = count(step -> is_stopped(jobs[step % 2 + 1], 0.0005 * step), 1:20)
    both() = (other = Threads.@spawn storm(); storm() + fetch(other))
    both()
    @test growth(() -> @test both() == 40) < 1 << 20
    @test floats() == on_worker(floats) == expected
    @test (Base.MPFR.get_emin(), Base.MPFR.get_emax()) == range
    @test gmp_allocator() == ALLOCATOR
    @test RustLowering.obstacle_here() === nothing
end
