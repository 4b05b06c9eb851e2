include("clients.jl")

@testset "the server answers every client" begin
    has_ended_well = with_server(2.0) do port
        @test ask(port, "collatz 27\n").reply == "ok 111"
        @test ask(port, "digits 100\n").reply == "ok 48"
        @test ask(port, "sum\n").reply == "error unknown request"
        @test ask(port, "sum x\n").reply == "error ArgumentError"
        close(connect(Sockets.localhost, port))
        for _ in 1:2
            slow, quick = ask_with_quick_ones(port, last.(OVERRUNS))
            # On a busy machine, work that can be stopped may take longer than the grace.
            @test all(answer -> answer.reply in ("timeout", "abandoned"), slow)
            @test slow[end].reply == "timeout"
            # They were served while the others ran, not after them.
            @test length(quick) > 2
            @test unique(answer.reply for answer in quick) == ["ok 500500"]
        end
        # Had the loops not stopped, they would hold every thread.
        for _ in 1:2
            ask_with_quick_ones(port, fill("collatz -1\n", 4))
        end
        # This outlasts the test, and the server must still answer, and end.
        @test ask(port, "foreign 10000000\n").reply == "abandoned"
        @test ask(port, "sum 10\n").reply == "ok 55"
    end
    @test has_ended_well
end
