# What autocancel reaches. The first request of the process lands on a worker thread.

include("common.jl")

using LinearAlgebra: LinearAlgebra

fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
is_even(n) = n <= 0 ? n == 0 : is_odd(n - 1) | is_odd(n - 2)
is_odd(n) = n <= 0 ? n != 0 : is_even(n - 1) | is_even(n - 2)

const STEP = Ref{Any}()
through_dispatch(n) = n < 2 ? n : STEP[](n - 1) + STEP[](n - 2)
STEP[] = through_dispatch

@generated generated_loop(x, n) = :(
    for _ in 1:n
        x = scramble(x)
    end;
    x
)

function with_goto(n)
    x = UInt(1)
    @label again
    x = scramble(x)
    (n -= 1) > 0 && @goto again
    return x
end

@noinline compiled_before(n) = spin(n)
calls_compiled_before(n) = compiled_before(n) + 1
foreach(f -> invokelatest(f, 3), (calls_compiled_before, fib, through_dispatch))
generated_loop(UInt(1), 3)

RustLowering.autocancel!(true)

compiled_outside_a_limit(n) = spin(n) + 2
invokelatest(compiled_outside_a_limit, 3)

slow_less(a, b) = (Base.donotdelete(spin(20_000 + a % 2)); a < b)
const INTEGERS = rand(Int128(1):Int128(9), 1500, 1500)
const FLOATS = rand(2 * 10^7)
depth() = FOREVER[] % 1000 ÷ 10

const WORK = (
    loop = hang,
    empty_loop = () -> while true end,
    goto = () -> with_goto(FOREVER[]),
    recursion = () -> fib(depth()),
    mutual_recursion = () -> is_even(depth()),
    recursion_through_dispatch = () -> through_dispatch(depth()),
    nested_pairs = () -> hash(foldl((pair, _) -> Pair{Any, Any}(pair, pair), 1:depth(); init = 1)),
    compiled_before = () -> invokelatest(calls_compiled_before, FOREVER[]),
    linked_before = () -> calls_compiled_before(FOREVER[]),
    compiled_outside_a_limit = () -> invokelatest(compiled_outside_a_limit, FOREVER[]),
    generated_before = () -> generated_loop(UInt(1), FOREVER[]),
    generated_after = () -> generated_loop(UInt32(1) + UInt128(1), FOREVER[]),
    generator = () -> sum(sin(i) for i in 1:FOREVER[]),
    unique = () -> unique(i % 1000 for i in 1:FOREVER[]),
    join = () -> join(devnull, 1:FOREVER[], ","),
    sort = () -> sort!(FLOATS),
    sort_by_own_order = () -> sort(rand(1:(10^6), 10^6); lt = slow_less),
    broadcast_to_bits = () -> isodd.(spin.(fill(FOREVER[], 300))),
    bits_from_generator = () -> BitVector(isodd(spin(n)) for n in fill(FOREVER[], 3)),
    matrix_product = () -> INTEGERS * INTEGERS,
    script = () -> include_string(Module(), "n = 0\nwhile n >= 0\n global n += 1\nend"),
    script_module = () -> include_string(
        Module(),
        "module M\nn = 0\nwhile true\n global n += 1\nend\nend",
    ),
    interpreted = () -> Core.eval(
        Module(),
        :(
            begin
                struct Defined end
                while true end
            end
        ),
    ),
    lowered_statement = () -> Core.eval(
        Main,
        Meta.lower(
            Main,
            :(
                while true
                    Base.donotdelete(() -> 1)
                end
            ),
        ),
    ),
    compiled_statement = () -> Core.eval(
        Module(),
        :(
            for i in 1:typemax(Int)
                Base.donotdelete(i)
            end
        ),
    ),
    spawned = () -> fetch(Threads.@spawn hang()),
    threads = () -> Threads.@threads(
        for _ in 1:2
            hang()
        end,
    ),
)

@testset "$name" for (name, work) in pairs(WORK)
    @test fetch(Threads.@spawn stops(work))
    @test stops(work)
end

@testset "a token that is no limit" begin
    @test_throws CancellationRequest under(
        () -> unique(i % 7 for i in 1:FOREVER[]),
        cancelled_source(),
    )
    source = CancellationTokenSource()
    task = under(() -> Threads.@spawn(count(isodd, Iterators.cycle(1:3))), source)
    cancel!(source)
    @test_throws TaskFailedException wait(task)
    @test task.result isa CancellationRequest
end

@testset "a redefinition reaches code that has checks" begin
    @eval answer() = 1
    @eval @noinline asks(n) = spin(n) % 1 + answer()
    @test with_timeout(() -> invokelatest(asks, 3), 100) == 1
    @eval answer() = 2
    @test with_timeout(() -> invokelatest(asks, 3), 100) == invokelatest(asks, 3) == 2
end

@testset "switching it off, and on again" begin
    distinct() = length(unique(i % 1000 for i in 1:(FOREVER[] % 10^5)))
    @test_throws CancellationRequest under(() -> invokelatest(distinct), cancelled_source())
    @test RustLowering.autocancel!(false)
    @test under(() -> invokelatest(distinct), cancelled_source()) == 1000
    @test under(() -> invokelatest(spin, 10^6), cancelled_source()) == spin(10^6)
    @test !RustLowering.autocancel!(true)
    @test_throws CancellationRequest under(() -> invokelatest(distinct), cancelled_source())
end
