# Each program runs with a single thread, and with several in both pools.

@testset "$program with -t$threads" for program in ("timeouts.jl", "waits.jl"), threads in (
        "1,0",
        "3,1",
    )
    @test passes_in_child(`-t$threads $(joinpath(@__DIR__, program))`)
end

@testset "errormonitor reports a task that was stopped" begin
    program = """
        using RustLowering
        RustLowering.autocancel!(true)
        source, errors = CancellationTokenSource(), Pipe()
        redirect_stderr(errors) do
            Base.ScopedValues.with(CANCEL_TOKEN => CancellationToken(source)) do
                errormonitor(@async while true; yield(); end)
            end
            cancel!(source)
            println(readuntil(errors, "CancellationRequest"))
        end
        """
    @test occursin(r"^unhandled task error"i, run_julia(`-O0 -e $program`).output)
end
