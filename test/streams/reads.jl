const BIG = randstring(Xoshiro(1), 200_000)

# A read, what arrives before it is stopped, what arrives afterwards, and what the next read returns.
const READS = [
    (readline, "half", " a line\r\n", "half a line"),
    (io -> read(io, 200_000), BIG[1:100_000], BIG[100_001:end], codeunits(BIG)),
    (io -> read(io, UInt32), "\1\1", "\1\1", 0x01010101),
    (io -> readline(io; keep = true), "ke", "pt\n", "kept\n"),
    (io -> readuntil(io, "\r\n\r\n"), "head\r\n\r", "\n", "head"),
    (io -> readuntil(io, 'é'), "caf\xc3", "\xa9", "caf"),
    (io -> read(io, Char), "\xe2\x82", "\xac", '€'),
    (io -> first(eachline(io)), "it", "em\n", "item"),
    (
        io -> (out = IOBuffer(); copyline(IOContext(out), io); String(take!(out))),
        "c\r",
        "d\n",
        "c\rd",
    ),
    (io -> read!(io, zeros(UInt8, 200_000)), BIG[1:70_000], BIG[70_001:end], codeunits(BIG)),
    (io -> read(io, UInt8), "", "x", UInt8('x')),
    (readavailable, "", "y", [UInt8('y')]),
]

@testset "a stopped read loses nothing: $ends" for (ends, count) in (
        socket_ends => length(READS),
        buffer_ends => 5,
        pipe_ends => 2,
        terminal_ends => 2,
        process_ends => 2,
    )
    input, output = ends()
    for (reading, before, after, expected) in READS[1:count]
        writer = Threads.@spawn write(output, before)
        @test stops(() -> reading(input))
        wait(writer)
        writer = Threads.@spawn write(output, after)
        @test limited(() -> reading(input)) == expected
        wait(writer)
    end
    @test stops(
        () -> try
            eof(input)
        finally
            close(output)
            close(input)
        end,
    )
    @test !isopen(input)
end

@testset "a read to the end" begin
    for (reading, expected) in ((io -> read(io, String)) => "a\nb\nc", readlines => ["a", "b", "c"])
        input, output = pipe_ends()
        write(output, "a\nb")
        @test stops(() -> reading(input))
        write(output, "\nc")
        close(output)
        @test limited(() -> reading(input)) == expected
    end
end

@testset "under a limit a read gives what it gives outside" begin
    random = Xoshiro(2)
    readers = [
        readline,
        io -> readuntil(io, "\r\n"),
        io -> readuntil(io, 'é'),
        io -> read(io, Char),
        io -> readuntil(io, 'a'; keep = true),
    ]
    for _ in 1:40
        text = join(rand(random, ["a", "\r", "\r", "\n", "é", "\xc3", "\xa9", "\xe2"], 30))
        order = rand(random, readers, 100)
        function parts()
            input, output = pipe_ends()
            write(output, text)
            close(output)
            return Any[reading(input) for reading in order if !eof(input)]
        end
        @test limited(parts) == parts()
    end
end

@testset "deadlines that race with the bytes lose none" begin
    input, output = socket_ends()
    lines, random = string.(1:300), Xoshiro(3)
    writer = Threads.@spawn for byte in codeunits(join(lines, "\n") * "\n")
        write(output, byte)
        rand(random) < 0.1 && sleep(0.001)
    end
    found = String[]
    while !(istaskdone(writer) && (close(output); eof(input)))
        line = within(() -> readline(input), 3.0e-4 * rand())
        line === nothing || isempty(line) || push!(found, line)
        yield()
    end
    @test found == lines
end

@testset "another reader goes on" begin
    input, output = pipe_ends()
    other = Threads.@spawn readline(input)
    @test stops(() -> readline(input))
    println(output, "yours")
    @test outcome(other) == "yours"
end

@testset "a read waits while the task holds another lock" begin
    input, output = pipe_ends()
    task, source = start_limited(() -> lock(() -> readline(input), ReentrantLock()))
    @test eventually(() -> !isempty(input.cond))
    cancel!(source)
    sleep(0.05)
    println(output, "whole")
    @test outcome(task) == "whole"
end
