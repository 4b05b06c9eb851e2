# `selftest`, which runs the program in trials.jl.
module SelfTest

using ..Library
using ..Library: CHECKSUM, PACKAGE
using ..Internals: Internals
using ..Passes: versions

# As text, it adds little to the image and needs no file.
const TRIALS = let path = joinpath(@__DIR__, "trials.jl")
    include_dependency(path)
    read(path, String)
end

const LONGEST_SECONDS = 120

"""
    selftest([io]) -> Bool

Try whether this Julia, the library and the processor work together, and print a line for each trial:
what the package assumes of Julia, each way of stopping code, and each pass that is on by default.
Returns whether all passed. Quote the output in a bug report.

It takes a few seconds, in a Julia of its own. So it changes nothing here, and a crash or a hang is
reported as a failure.
"""
function selftest(io::IO = stdout)::Bool
    println(io, versions())
    library = CHECKSUM === nothing ? "none" : string(CHECKSUM; base = 16)
    println(io, "Library $library, $(Sys.MACHINE), processor $(Sys.CPU_NAME)")
    reason = INACTIVE_REASON[]
    reason === nothing || (println(io, "FAILED  the library loads: ", reason); return false)

    loading = "const RustLowering = $(Internals.code_that_loads(PACKAGE))"
    command = addenv(
        `$(Base.julia_cmd()) --startup-file=no -O2 --compile=yes --inline=yes --threads=2,1
            -e $loading -e $TRIALS`,
        "JULIA_LOAD_PATH" => join(Base.load_path(), ':'),
        "JULIA_DEPOT_PATH" => join(DEPOT_PATH, ':'),
        "RUSTLOWERING_AUTOCANCEL" => "0",
    )
    output = Pipe()
    process = run(pipeline(command; stdout = output, stderr = output); wait = false)
    close(output.in)
    watchdog = Timer(_ -> kill(process, Internals.SIGKILL), LONGEST_SECONDS)
    try
        foreach(line -> println(io, line), eachline(output))
        wait(process)
    finally
        close(watchdog)
        kill(process, Internals.SIGKILL)
    end
    process.termsignal == 0 ||
        println(io, "FAILED  the next trial crashed or hung (signal $(process.termsignal))")
    return success(process)
end

end
