# rust-coro-cleanup and rust-rewrite-statepoints beside LLVM's passes, on the same IR, and how the
# times of the lowerings grow with the size of a function.

using RustLowering
using RustLowering: @native, Bytes

include("support.jl")
include("../test/cancellation/shapes.jl")
include("../test/coroutines/shapes.jl")
include("../test/statepoints/shapes.jl")

const CLEANUPS = ("coro-cleanup", "rust-coro-cleanup")
const REWRITES = ("rewrite-statepoints-for-gc", "rust-rewrite-statepoints")

const READINGS = Float64[]

function read_cpu_time()::Nothing
    time = Ref((0, 0))
    @ccall clock_gettime(3::Cint, time::Ptr{Cvoid})::Cint # CLOCK_THREAD_CPUTIME_ID
    push!(READINGS, time[][1] + time[][2] / 1.0e9)
    return nothing
end

# Reads the peak resident size, and resets it to the present size with no free memory counted.
function read_peak_memory()::Nothing
    peak() = 1024 * parse(Int, match(r"VmHWM:\s*(\d+)", read("/proc/self/status", String))[1])
    if isempty(READINGS)
        @ccall malloc_trim(0::Csize_t)::Cint
        write("/proc/self/clear_refs", "5")
    end
    push!(READINGS, peak())
    return nothing
end

const CPU_TIME = @cfunction(read_cpu_time, Cvoid, ())
const PEAK_MEMORY = @cfunction(read_peak_memory, Cvoid, ())

"How much a reading grows while a pipeline runs. Parsing, verifying and printing do not count."
function cost(probe::Ptr{Cvoid}, ir::String, passes::String)::Float64
    empty!(READINGS)
    # Each run starts from a heap like that of a new process.
    @ccall malloc_trim(0::Csize_t)::Cint
    @native rl_jl_probe_pipeline(ir::Bytes, passes::Bytes, probe::Ptr{Cvoid})
    return READINGS[2] - READINGS[1]
end

function best_costs(probe::Ptr{Cvoid}, runs::Vector; rounds::Int)::Vector{Float64}
    return minimum.(interleaved((() -> cost(probe, run...) for run in runs)...; rounds))
end

side_by_side(
    ir::String,
    passes::Tuple;
    probe::Ptr{Cvoid} = CPU_TIME,
    rounds::Int = 3,
)::Vector = best_costs(probe, [(ir, pass) for pass in passes]; rounds)

"A module of `count` split generators, and of `bystanders` functions that have no coroutine."
function generators(count::Int, bystanders::Int)::String
    text = read(joinpath(@__DIR__, "..", "test", "coroutines", "generator.ll"), String)
    definitions, declarations = split(text, r"^(?=declare)"m; limit = 2)
    numbered(k) = replace(definitions, r"@(fibonacci|start|take|finish)\b" => name -> "$name$k")
    sums = join("%x$k = add i64 %x$(k - 1), $k\n" for k in 1:100)
    plain(k) = "define i64 @plain$k(i64 %x0) {\n$(sums)ret i64 %x100\n}\n"
    ir = join(numbered.(1:count)) * join(plain.(1:bystanders)) * declarations
    return RustLowering.opt(ir, "coro-early,cgscc(coro-split)")
end

function cleanup()::Nothing
    cases = ["500 generators" => (500, 0), "50 generators among 1,000 functions" => (50, 1000)]
    rows = map(cases) do (case, sizes)
        (case, side_by_side(generators(sizes...), CLEANUPS; rounds = 10)..., 1.0)
    end
    return print_ratios("Coroutine cleanup", rows)
end

function rewrite()::Nothing
    megabytes(bytes) = "$(round(bytes / 2^20; digits = 1)) MiB"
    cases = [
        "chain of 4,000 blocks, 8 live" => block_chain(4000; live = 8),
        "chain of 500 blocks, 100 live" => block_chain(500; live = 100),
        "row of loops, 1,000 blocks, 8 live" => loop_row(1000; live = 8),
        "nest of 1,000 loops, 8 live" => loop_nest(1000; live = 8),
        "1,000 invokes, 8 live" => invoke_chain(1000; live = 8),
    ]
    times = [(case, side_by_side(ir, REWRITES; rounds = 2)..., 0.8) for (case, ir) in cases]
    print_ratios("Statepoint rewrite: time", times)
    rows = map(cases) do (case, ir)
        theirs, ours = side_by_side(ir, REWRITES; probe = PEAK_MEMORY, rounds = 1)
        (
            case,
            megabytes(theirs),
            megabytes(ours),
            ratio_text(ours / theirs),
            target_text(ours / theirs, 1),
        )
    end
    return print_table(
        "Statepoint rewrite: peak memory",
        ("case", "baseline", "RustLowering", "ratio", "target"),
        rows,
    )
end

function scaling()::Nothing
    rows = map([block_chain, loop_row, loop_nest, invoke_chain]) do shape
        runs = [(shape(blocks; live = 8), REWRITES[2]) for blocks in (2000, 20_000)]
        small, large = best_costs(CPU_TIME, runs; rounds = 4)
        (
            shape,
            time_text(small),
            time_text(large),
            ratio_text(large / small),
            target_text(large / small, 12),
        )
    end
    return print_table(
        "Statepoint rewrite: ten times the size, 8 live",
        ("shape", "2,000", "20,000", "ratio", "target"),
        rows,
    )
end

function other_scaling()::Nothing
    marked(body) = (n -> marked_function(body(n)), CANCELLATION_STAGES)
    cases = [
        "pure loops in a row" => marked(n -> loops_in_row(n, "")),
        "loops that store, in a row" => marked(n -> loops_in_row(n, STORE)),
        "latches of one loop" => marked(loop_with_latches),
        "points in one block" => marked(n -> "$POINT\n$STORE\n"^n),
        "loops in a nest" => marked(n -> loops_in_nest(n, STORE)),
        "inlined coroutines" => (inlined_coroutines, CLEANUPS[2]),
    ]
    rows = map(cases) do (case, (shape, passes))
        small, large = best_costs(CPU_TIME, [(shape(n), passes) for n in (100, 1000)]; rounds = 6)
        (case, time_text(small), time_text(large), ratio_text(large / small))
    end
    return print_table(
        "Cancellation and coroutine passes: ten times the size",
        ("shape", "100", "1,000", "ratio"),
        rows,
    )
end

if abspath(PROGRAM_FILE) == @__FILE__
    cleanup()
    rewrite()
    scaling()
    other_scaling()
end
