include("terminal.jl")

const DEFINITIONS = """
started() = println("GO"^2)
spin(n) = (x = UInt(1); for _ in 1:n; x = x * 0x5851f42d4c957f2d + (x >> 7) + 1; end; x)
fill_forever!(v) = while true; for i in eachindex(v); v[i] += 1; end; end
kept = [1, 2, 3]; count = 0; cleaned = false
"""

# Runs an endless input, presses Ctrl-C once, and returns what the REPL printed.
function interrupt(terminal, input)
    enter(terminal, input)
    expect(terminal, "GOGO")
    sleep(0.2)
    press_ctrl_c(terminal)
    expect(terminal, "ERROR: ")
    return expect(terminal, "julia> ")
end

const MESSAGE = "CancellationRequest: interrupted by Ctrl-C"

@testset "autocancel switched on at the prompt" begin
    with_repl(`-t1,0`) do terminal
        enter(terminal, "using RustLowering")
        evaluate(terminal, "RustLowering.autocancel!(true)")
        evaluate(terminal, "include_string(Main, $(repr(DEFINITIONS)))")

        report = interrupt(terminal, "started(); spin(typemax(Int))")
        @test startswith(report, MESSAGE)
        @test occursin("spin(n::Int64)", report)
        @test !occursin("interruptible", report) && count(r"^ *\[\d+\]"m, report) <= 8

        @testset "$input" for input in (
                "started(); while true; count += 1; end",
                "started(); fill_forever!(zeros(1000))",
                "started(); @time spin(typemax(Int))",
                "started(); [spin(typemax(Int) - i) for i in 1:2]",
                "started(); Threads.@threads for i in 1:2; println(spin(typemax(Int))); end",
                "started(); sleep(1000)",
                "try started(); spin(typemax(Int)) finally cleaned = true end",
            )
            @test startswith(interrupt(terminal, input), MESSAGE)
        end
        @test evaluate(terminal, "kept, count > 0, cleaned") == "([1, 2, 3], true, true)"

        @testset "other inputs are evaluated as ever" begin
            enter(terminal, ":(6 * 7)")
            @test evaluate(terminal, "repr(ans)") == ":(6 * 7)"
            enter(terminal, "error(\"mine\"^2)")
            expect(terminal, "ERROR: minemine")
            @test count(r"^ *\[\d+\]"m, expect(terminal, "julia> ")) == 2
            evaluate(
                terminal,
                "push!(Base.active_repl_backend.ast_transforms, x -> :(global seen = true; \$x)); 0",
            )
            @test startswith(interrupt(terminal, "started(); spin(typemax(Int))"), MESSAGE)
            @test evaluate(terminal, "seen") == "true"
        end

        @testset "repeated Ctrl-C reaches Julia's forced interrupt" begin
            evaluate(
                terminal,
                "shielded(n) = Base.ScopedValues.with(() -> (started(); spin(n)), CANCEL_TOKEN => nothing)",
            )
            enter(terminal, "shielded(typemax(Int))")
            expect(terminal, "GOGO")
            timedwait(120; pollint = 0.05) do
                occursin("InterruptException", terminal.screen[]) || (press_ctrl_c(terminal); false)
            end
            expect(terminal, "InterruptException")
        end
    end
end

@testset "autocancel on from the start" begin
    env = ["RUSTLOWERING_AUTOCANCEL" => "1"]
    with_repl(`-t2,1 -i -e $("using RustLowering\n" * DEFINITIONS)`; env) do terminal
        input = "started(); fetch(Threads.@spawn spin(typemax(Int)))"
        @test startswith(interrupt(terminal, input), MESSAGE)
        @test evaluate(terminal, "kept") == "[1, 2, 3]"
    end
end
