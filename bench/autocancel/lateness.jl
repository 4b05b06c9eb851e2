# Prints three times for each piece of work: until it starts under its first limit, how late that first
# stop is, and how late the later ones are. All runs on a worker thread.

using LinearAlgebra: LinearAlgebra
using RustLowering

const LIMIT = 0.5

scramble(x::UInt)::UInt = x * 0x5851f42d4c957f2d + (x >> 7) + 1
spin(n::Int)::UInt = foldl((x, _) -> scramble(x), 1:n; init = UInt(1))
fib(n::Int)::Int = n < 2 ? n : fib(n - 1) + fib(n - 2)

const FLOATS = rand(3 * 10^7)
const INTEGERS = rand(Int128(1):Int128(9), 1500, 1500)

# Each takes its size. The largest does not end in time.
const WORK = (
    spin,
    n -> fib(min(n, 70)),
    n -> foreach(_ -> sleep(0.01), 1:n),
    n -> include_string(Module(), "k = 0; while k != $n; global k += 1; end"),
    n -> sum(sin(i) for i in 1:n),
    n -> unique(i % 1000 for i in 1:n),
    n -> sort!(n > 3 ? FLOATS : [1.0]; alg = QuickSort),
    n -> join(devnull, 1:n, ","),
    n -> (square = n > 3 ? INTEGERS : INTEGERS[1:9, 1:9]; square * square),
    n -> Threads.@threads(
        for _ in 1:2
            Base.donotdelete(spin(n))
        end,
    ),
)

function stop(work::Function)::Tuple{Float64, Float64}
    GC.gc()
    started, called = Ref(0.0), time()
    try
        with_timeout(() -> (started[] = time(); work(typemax(Int) - 1)), LIMIT)
    catch error
        ended = time()
        error isa CancellationRequest && error.result === nothing || rethrow()
        return started[] - called, ended - started[] - LIMIT
    end
    return error("the work ended")
end

foreach(work -> invokelatest(work, 3), WORK)
RustLowering.autocancel!(true)
for work in WORK
    stops = fetch(Threads.@spawn [stop(work) for _ in 1:4])
    println(stops[1][1], " ", stops[1][2], " ", sort!(last.(stops[2:end]))[2])
end
