# How late examples/server.jl answers, beside killing and restarting a Distributed worker.
# `server.jl ROUNDS RESTARTS` sets the numbers of samples.

using Distributed

include("support.jl")
include("../test/examples/clients.jl")

const DEADLINE = 0.2
const ROUNDS, RESTARTS = isempty(ARGS) ? (100, 20) : parse.(Int, ARGS)

percentile(samples::Vector, share::Float64)::Float64 = sort(samples)[ceil(Int, share * end)]

row(case::String, samples::Vector)::Tuple = (
    case,
    length(samples),
    time_text(percentile(samples, 0.5)),
    time_text(percentile(samples, 0.99)),
)

const HEADER = ("case", "samples", "median", "99th percentile")

rows = []

# The clients' own collections would count as the server's lateness.
GC.enable(false)

has_ended_well = with_server(DEADLINE; limit = 60 + 2ROUNDS) do port
    requests = last.(OVERRUNS)
    ask_with_quick_ones(port, requests)
    alone = [(sleep(0.005); ask(port, "sum 1000\n")) for _ in 1:(5ROUNDS)]
    rounds = [ask_with_quick_ones(port, requests) for _ in 1:ROUNDS]
    for (index, (case, _)) in enumerate(OVERRUNS)
        answers = [slow[index] for (slow, _) in rounds]
        abandoned = count(answer -> answer.reply == "abandoned", answers)
        lateness = [answer.seconds - DEADLINE for answer in answers]
        push!(rows, row("lateness: $case ($abandoned abandoned)", lateness))
    end
    push!(rows, row("latency: quick, alone", [answer.seconds for answer in alone]))
    among = [answer.seconds for (_, quick) in rounds for answer in quick]
    push!(rows, row("latency: quick, among those", among))
end
GC.enable(true)
has_ended_well || error("the server did not end well")
print_table("A server with a deadline of $DEADLINE s", HEADER, rows)
flush(stdout)
empty!(rows)

# The time from the deadline until the worker is dead, and until a new one has answered.
function restart!(worker::Ref{Int})::Tuple{Float64, Float64}
    process = remotecall_fetch(getpid, worker[])
    started = time_ns()
    lateness() = (time_ns() - started) / 1.0e9 - DEADLINE
    work = @async remotecall_fetch(Core.eval, worker[], Main, :(while true end))
    sleep(DEADLINE)
    @ccall kill(process::Cint, Base.SIGKILL::Cint)::Cint
    wait(work; throw = false)
    dead = lateness()
    worker[] = new_worker()
    return dead, lateness()
end

function new_worker()::Int
    worker = only(addprocs(1; exeflags = "--startup-file=no"))
    remotecall_fetch(sum, worker, 1:1000)
    return worker
end

let worker = Ref(new_worker())
    # Distributed logs each worker that it loses.
    samples = redirect_stderr(() -> [restart!(worker) for _ in 0:RESTARTS], devnull)[2:end]
    rmprocs(worker[])
    push!(rows, row("lateness: a worker is killed", first.(samples)))
    push!(rows, row("lateness: and a new one answers", last.(samples)))
end

print_table("A Distributed worker with the same deadline", HEADER, rows)
