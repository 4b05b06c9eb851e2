# What a point and its region cost, and how soon a request gets through.

using RustLowering
using Base.ScopedValues: with

include("support.jl")

scramble(x::UInt)::UInt = x * 0x5851f42d4c957f2d + (x >> 7) + 1

struct Node
    value::Int
    next::Union{Nothing, Node}
end

const FLAG = Threads.Atomic{Bool}(false)

# Each is compiled several times, since where a loop lies in memory changes its time.
function versions(parameter::Symbol, body::Expr)::Vector{Function}
    return [Core.eval(Main, :(@noinline $(gensym())($parameter) = $body)) for _ in 1:4]
end

pure_loop(check) = versions(
    :n,
    :(
        $check;
        x = UInt(1);
        for _ in 1:n
            x = scramble(x)
        end;
        x
    ),
)

allocating_loop(check) = versions(
    :n,
    quote
        $check
        list = nothing
        for i in 1:n
            list = Node(i, i % 64 == 0 ? nothing : list)
        end
        list
    end,
)

checking_loop(check) = versions(
    :n,
    :(
        for _ in 1:n
            $check
        end
    ),
)

function compare(baseline::Vector{Function}, ours::Vector{Function}, n::Int)::NTuple{2, Float64}
    times = with(CANCEL_TOKEN => CancellationToken(CancellationTokenSource())) do
        interleaved(
            (() -> seconds(() -> invokelatest(f, n)) for f in [baseline; ours])...;
            rounds = 40,
        )
    end
    best = minimum.(times) / n
    return (minimum(best[eachindex(baseline)]), minimum(best[(length(baseline) + 1):end]))
end

# Compiled with no pass of ours, so that it has no part in a region.
function as_stock(make::Function)::Vector{Function}
    RustLowering.disable!("rust-cancellation")
    functions = make(nothing)
    foreach(f -> invokelatest(f, 1), functions)
    RustLowering.enable!("rust-cancellation")
    return functions
end

# The handler of the bare signal. It only sets a flag, so it needs nothing of Julia's runtime.
const HANDLER = """
    #include <signal.h>
    volatile char flag;
    static void set_flag(int signal) { flag = 1; }
    void install(int signal) {
        struct sigaction action = {.sa_handler = set_flag, .sa_flags = SA_ONSTACK};
        sigaction(signal, &action, 0);
    }"""
const SIGNAL = Cint(40)

function install_bare_handler()::Ptr{UInt8}
    library = joinpath(mktempdir(), "handler.so")
    run(pipeline(`cc -O2 -shared -fPIC -x c -o $library -`; stdin = IOBuffer(HANDLER)))
    handle = Libc.Libdl.dlopen(library)
    ccall(Libc.Libdl.dlsym(handle, :install), Cvoid, (Cint,), SIGNAL)
    return Libc.Libdl.dlsym(handle, :flag)
end

@noinline function spin_on_flag(flag::Ptr{UInt8})::Nothing
    unsafe_store!(flag, 0x00, :monotonic)
    while unsafe_load(flag, :monotonic) == 0x00 end
    throw(CancellationRequest())
end

@noinline function spin_in_region()::UInt
    @cancel_check
    x = UInt(1)
    for _ in 1:typemax(Int)
        x = scramble(x)
    end
    return x
end

# The seconds from `request()` on another thread until `spin()` has thrown.
function latency(spin::Function, request::Function)::Float64
    requested_at = Ref(UInt64(0))
    requester = Threads.@spawn :default begin
        Libc.systemsleep(0.002)
        requested_at[] = time_ns()
        request()
    end
    caught_at = try
        spin()
    catch
        time_ns()
    end
    wait(requester)
    return (caught_at - requested_at[]) / 1.0e9
end

function latencies()::Vector{Float64}
    flag, thread = install_bare_handler(), @ccall pthread_self()::Culong
    bare() = latency(
        () -> spin_on_flag(flag),
        () -> @ccall pthread_kill(thread::Culong, SIGNAL::Cint)::Cint
    )
    function ours()
        source = CancellationTokenSource()
        return with(
            () -> latency(spin_in_region, () -> cancel!(source)),
            CANCEL_TOKEN => CancellationToken(source),
        )
    end
    # Both throw through the same depth of stack.
    return median.(interleaved(() -> with(bare, CANCEL_TOKEN => nothing), ours; rounds = 401))
end

if Threads.nthreads(:interactive) == 0
    run(child_julia(`-t1,1 $(@__FILE__)`))
else
    stock_allocation = as_stock(allocating_loop)
    flag_test = checking_loop(:(FLAG[] && throw(InterruptException())))
    print_ratios(
        "Points and regions",
        [
            ("`cancel!` to `catch`, against a bare signal and a throw", latencies()..., 1.5),
            (
                "pure loop after one point",
                compare(as_stock(pure_loop), pure_loop(:(@cancel_check)), 10^6)...,
                1.01,
            ),
            (
                "allocating loop in a region",
                compare(stock_allocation, allocating_loop(:(@cancel_check)), 5 * 10^6)...,
                1.05,
            ),
            (
                "allocating loop outside any region",
                compare(stock_allocation, allocating_loop(nothing), 5 * 10^6)...,
                nothing,
            ),
            (
                "`@cancel_check` on a live region, against an atomic flag",
                compare(flag_test, checking_loop(:(@cancel_check)), 10^6)...,
                2,
            ),
        ],
    )
end
