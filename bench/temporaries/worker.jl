# Usage: worker.jl [ours]
#
# Answers each line `NUMBER VERSION TASKS` with the seconds and the bytes of one run of that program,
# in that many tasks at once. It is a mean of several runs, so that collections count.

isempty(ARGS) || @eval using RustLowering

include("programs.jl")
BLAS.set_num_threads(1)

const RUNS = 3

function run_in_tasks(program, arguments, tasks)
    work() = foreach(_ -> Base.donotdelete(@invokelatest program(arguments...)), 1:RUNS)
    return tasks == 1 ? work() : foreach(wait, [Threads.@spawn work() for _ in 1:tasks])
end

for line in eachline(stdin)
    number, version, tasks = parse.(Int, split(line))
    program, arguments = PROGRAMS[number][1 + version], PROGRAMS[number][4]
    (; time, bytes) = @timed run_in_tasks(program, arguments, tasks)
    println(time / RUNS, ' ', bytes / RUNS)
    flush(stdout)
end
