@testset "with -t$threads" for threads in ("1,0", "2,1")
    @test passes_in_child(`-t$threads $(joinpath(@__DIR__, "signals.jl"))`)
end

@testset "a script still ends on a signal outside the call" begin
    script = """
    using RustLowering
    interruptible(() -> print("first "))
    flush(stdout)
    @ccall kill(getpid()::Cint, Base.SIGINT::Cint)::Cint
    sleep(100)
    print("survived")
    """
    result = run_julia(`-e $script`)
    @test !result.ok && !result.timed_out
    @test startswith(result.output, "first ") && !occursin("survived", result.output)
end
