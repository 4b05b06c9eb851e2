const FLOOD = rand(Xoshiro(4), UInt8, 30_000_000)

@testset "a stopped write tells what went out, and sends no more: $ends" for ends in (
        socket_ends,
        pipe_ends,
        terminal_ends,
    )
    input, output = ends()
    bytes = copy(FLOOD)
    request = stopped(() -> write(output, bytes))
    @test 0 < request.sent < length(bytes)
    fill!(bytes, 0)
    writer = Threads.@spawn write(output, "end")
    @test read(input, request.sent + 3) == [FLOOD[1:request.sent]; codeunits("end")]
    @test outcome(writer) == 3
    # With the other end stalled again.
    @test stops(() -> println(output, String(copy(FLOOD))))
    @test !islocked(output.lock)
    @test outcome(Threads.@spawn close(output)) === nothing
    close(input)
end

@testset "closing in a finally block, with the other end stalled" begin
    for closing in (close, closewrite)
        input, output = socket_ends()
        request = stopped(
            () -> try
                write(output, FLOOD)
            finally
                closing(output)
            end,
        )
        @test read(input) == FLOOD[1:request.sent]
        foreach(close, (input, output))
    end
end

@testset "writes of several tasks do not mix" begin
    input, output = pipe_ends()
    first_task, _ = start_limited(() -> write(output, fill(0x01, 10^6)))
    @test eventually(() -> is_watched(first_task))
    @test stopped(() -> write(output, fill(0x02, 10^6))).sent == 0
    @test stops(() -> flush(output))
    last_task = Threads.@spawn write(output, fill(0x03, 10^6))
    @test read(input, 2 * 10^6) == [fill(0x01, 10^6); fill(0x03, 10^6)]
    @test outcome(first_task) == outcome(last_task) == 10^6
end

@testset "a close that waits for another task's write" begin
    input, output = socket_ends()
    writer = Threads.@spawn write(output, FLOOD)
    @test !eof(input)
    @test stops(() -> closewrite(output))
    @test stops(() -> close(output))
    @test read(input) == FLOOD
    @test outcome(writer) == length(FLOOD)
end

@testset "a stopped flush keeps the rest" begin
    input, output = pipe_ends()
    Base.buffer_writes(output, 2 * 10^6)
    write(output, FLOOD[1:(10^6)])
    @test stopped(() -> flush(output)).sent == 0
    write(output, "end")
    writer = Threads.@spawn flush(output)
    @test read(input, 10^6 + 3) == [FLOOD[1:(10^6)]; codeunits("end")]
    wait(writer)
end

@testset "an error is still an error, and a cancelled task can still print" begin
    input, output = pipe_ends()
    @test stops(
        () -> try
            sleep(LONG)
        finally
            println(output, "bye")
        end,
    )
    @test readline(input) == "bye"
    task, _ = start_limited(() -> write(output, FLOOD))
    @test eventually(() -> is_watched(task))
    close(input)
    @test outcome(task) isa Base.IOError
    close(output)
    @test limited(() -> write(output, "x")) isa Base.IOError
end
