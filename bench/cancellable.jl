# What being cancellable costs a hot loop, and how soon it stops. Arguments select kernels.
# `--chart FILE` also draws the table.

using RustLowering
using Base.ScopedValues: with

include("support.jl")
include("cancellable/kernels.jl")
include("cancellable/chart.jl")

const FLAG = Threads.Atomic{Bool}(false)

# Where a loop happens to lie in memory can change its time by a third, so each version is compiled
# several times and its best copy counts.
const COPIES = 4

copies(count, arguments...)::Vector{Module} = [kernel_module(arguments...) for _ in 1:count]

# The seconds from `cancel!` on another thread until the kernel, run for ever, has thrown.
function time_to_stop(run::Function, kernel::Function)::Float64
    source, cancelled_at = CancellationTokenSource(), Ref(UInt64(0))
    canceller = Threads.@spawn :default begin
        Libc.systemsleep(0.002 + 0.002rand())
        cancelled_at[] = time_ns()
        cancel!(source)
    end
    return with(CANCEL_TOKEN => CancellationToken(source)) do
        try
            while true
                run(kernel)
            end
        catch error
            stopped_at = time_ns()
            error isa CancellationRequest || rethrow()
            wait(canceller)
            (stopped_at - cancelled_at[]) / 1.0e9
        end
    end
end

function measure(name::Symbol, run::Function, versions::Vector{Vector{Module}})::KernelResult
    kernels = [invokelatest(getglobal, home, name) for home in reduce(vcat, versions)]
    times = with(CANCEL_TOKEN => CancellationToken(CancellationTokenSource())) do
        best_times((() -> run(kernel) for kernel in kernels)...; rounds = 40)
    end
    ends = cumsum(length.(versions))
    plain, ours, flag, safepoint = (
        minimum(times[(stop - length(v) + 1):stop])
        for (v, stop) in zip(versions, ends)
    )
    stop = median([time_to_stop(run, kernels[ends[2]]) for _ in 1:31])
    return KernelResult(
        rstrip(String(name), '!'),
        ours / plain,
        flag / plain,
        safepoint / plain,
        stop,
    )
end

geometric_mean(ratios::Vector{Float64})::Float64 = exp(sum(log, ratios) / length(ratios))

function report(results::Vector{KernelResult})::Nothing
    columns = [
        [getfield(result, field) for result in results]
        for field in (:ours, :flag, :safepoint)
    ]
    rows = Any[
        (r.name, ratio_text.((r.ours, r.flag, r.safepoint))..., time_text(r.stop))
        for r in results
    ]
    push!(rows, ("**geometric mean**", ratio_text.(geometric_mean.(columns))..., ""))
    push!(
        rows,
        (
            "**worst**",
            ratio_text.(maximum.(columns))...,
            time_text(maximum(r.stop for r in results)),
        ),
    )
    header = ("kernel", "`@cancellable`", "atomic flag", "`GC.safepoint()`", "stops in")
    print_table("Time relative to the plain loop", header, rows)
    println(
        "\nGeometric mean: ",
        target_text(geometric_mean(columns[1]), 1.02),
        ". Worst: ",
        target_text(maximum(columns[1]), 1.1),
        ".",
    )
    return nothing
end

if Threads.nthreads(:interactive) == 0
    run(child_julia(`-t1,1 $(@__FILE__) $ARGS`))
else
    chart = findfirst(==("--chart"), ARGS)
    chart_path = chart === nothing ? nothing : last(splice!(ARGS, chart:(chart + 1)))
    versions = [
        copies(COPIES, nothing),
        copies(COPIES, nothing, cancellable),
        copies(1, :($FLAG[] && throw(InterruptException()))),
        copies(1, :(GC.safepoint())),
    ]
    chosen = filter(((name, _),) -> isempty(ARGS) || any(occursin(String(name)), ARGS), workloads())
    results = [measure(name, run, versions) for (name, run) in chosen]
    report(results)
    chart_path === nothing || write(chart_path, bar_chart(results))
end
