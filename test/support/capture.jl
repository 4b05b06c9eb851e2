# The IR of real compilations, for differential tests and benchmarks.

# A program that compiles several hundred modules of ordinary code.
const WORKLOAD = joinpath(@__DIR__, "workload.jl")

"""
    captured_ir(pass, program = `\$WORKLOAD`) -> Vector{String}

Run `program` in a stock Julia, and return each module that it compiles, as it is when `pass` first
reaches it. `pass` is a pipeline name: "JuliaLICM", "LateLowerGCFrame", "FinalLowerGC" and so on.
"""
function captured_ir(pass, program::Cmd = `$WORKLOAD`)
    julia = joinpath(Sys.BINDIR, Base.julia_exename())
    command = addenv(
        `$julia --startup-file=no $program`,
        "JULIA_LLVM_ARGS" => "-print-before=$pass -print-module-scope",
    )
    log = mktemp() do path, io
        run(pipeline(command; stdout = devnull, stderr = io))
        read(path, String)
    end
    dumps = split(log, r"^; \*\*\* IR Dump Before .*\n"m)[2:end]
    # The module is printed again for each function or loop. Its functions' names are unique.
    return String.(unique(dump -> match(r"^define .*?(@\S+?)\("m, dump)[1], dumps))
end
