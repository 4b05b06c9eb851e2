# The cost of one deadline, as the number of tasks that are blocked under limits of their own grows.

using RustLowering

include("support.jl")

const ROUNDS = 200
const SHORT = 2.0e-4

# The processor time of the whole process, which other programs disturb less than they do the clock.
function processor_seconds()::Float64
    time = Ref((0, 0))
    @ccall clock_gettime(2::Cint, time::Ref{Tuple{Int, Int}})::Cint
    return time[][1] + time[][2] / 1.0e9
end

function run_out(block::F, seconds::Float64)::Nothing where {F}
    try
        with_timeout(block, seconds)
    catch error
        error isa CancellationRequest || rethrow()
    end
    return nothing
end

# The processor time for a limit that runs out in `block`, while `count` tasks wait there too.
function cost_among(block::F, count::Int)::Float64 where {F}
    root = CancellationTokenSource()
    tasks = Base.ScopedValues.with(CANCEL_TOKEN => CancellationToken(root)) do
        [@async run_out(block, 3600.0 + index) for index in 1:count]
    end
    sleep(0.05)
    GC.gc(false)
    # A collection looks at every task's stack, with limits or without.
    GC.enable(false)
    started = processor_seconds()
    foreach(_ -> run_out(block, SHORT), 1:ROUNDS)
    cost = (processor_seconds() - started) / ROUNDS
    GC.enable(true)
    cancel!(root)
    foreach(wait, tasks)
    return cost
end

function row(case::String, block::Function)::Tuple
    few, many = minimum.(interleaved(
        () -> cost_among(block, 10),
        () -> cost_among(block, 10_000);
        rounds = 3,
    ))
    return (case, time_text(few), time_text(many), ratio_text(many / few))
end

let channel = Channel{Int}(1), endless = Task(Returns(nothing))
    print_table(
        "Processor time for one deadline, among other blocked tasks",
        ("all the tasks", "among 10", "among 10,000", "ratio"),
        [
            row("sleep", () -> sleep(7200)),
            row("take from a channel each", () -> take!(Channel{Int}(1))),
            row("take from one channel", () -> take!(channel)),
            row("wait for one task", () -> wait(endless)),
        ],
    )
end
