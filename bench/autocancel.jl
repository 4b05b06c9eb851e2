# What autocancel costs a fresh process, and how late unmodified work stops.

include("support.jl")

const ON = "using RustLowering; RustLowering.autocancel!(true)"
const LOOP = "@cancellable f(v) = (for i in eachindex(v); v[i] = sum(x -> x + i, v); end)"

# The processor time that `code` takes in a fresh Julia, after `setup`.
function first_time(setup::String, code::String)::Float64
    program = """
        $setup
        clock() = @ccall(clock()::Clong) / 1.0e6
        let started = clock()
            eval($(repr(Meta.parse(code))))
            global elapsed = clock() - started
        end
        print(elapsed)
        """
    return only(child_numbers(`-e $program`))
end

best_first_times(runs::Pair{String, String}...)::Vector{Float64} = minimum.(interleaved(
    (() -> first_time(run...) for run in runs)...;
    rounds = 5,
))

let
    steps = (
        ("`autocancel!(true)`", "using RustLowering" => "RustLowering.autocancel!(true)", 1.0),
        ("the first `@cancellable`", "using RustLowering" => "@macroexpand $LOOP", 0.05),
        ("the first limit", "using RustLowering" => "with_timeout(time, 60)", Inf),
    )
    rows = map(steps, best_first_times(getindex.(steps, 2)...)) do (name, _, target), time
        goal = target == Inf ? "" : "$(time_text(target)), $(time <= target ? "met" : "missed")"
        (name, time_text(time), goal)
    end
    print_table("Switching on", ("step", "time", "target"), collect(rows))

    tools = (
        ("using Test", "", "using Test"),
        ("show", "", "show(devnull, MIME(\"text/plain\"), Dict(1 => [2.0 3.0]))"),
        ("code_llvm", "using InteractiveUtils", "code_llvm(devnull, sum, (Vector{Int16},))"),
    )
    rows = map(tools) do (name, setup, code)
        ("first `$name`", best_first_times(setup => code, "$ON; $setup" => code)..., 1.2)
    end
    print_ratios("Julia's tools after autocancel", collect(rows))
end

let numbers = child_numbers(`-t2,1 $(joinpath(@__DIR__, "autocancel", "lateness.jl"))`)
    names = (
        "own loop",
        "recursion",
        "`sleep` in a loop",
        "script",
        "`sum`",
        "`unique`",
        "`sort!`",
        "`join`",
        "matrix product",
        "`@threads`",
    )
    rows = [
        (name, time_text.(times)...)
        for (name, times) in zip(names, Iterators.partition(numbers, 3))
    ]
    header = ("work", "compiled again in", "first stop is late by", "later stops, median")
    print_table("Stopping unmodified work, at most 10 ms late", header, rows)
end
