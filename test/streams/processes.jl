is_alive(pid) = @ccall(kill(pid::Cint, 0::Cint)::Cint) == 0

# A command that writes its process number to `path`, and then stays.
staying(path) = `sh -c 'echo $$ > "$0"; exec sleep 100' $path`

function pid_in(path)
    eventually(() -> endswith(read(path, String), "\n"))
    return parse(Cint, read(path, String))
end

function cancelled_with_child(f; options...)
    mktemp() do path, _
        task, source = start_limited(() -> f(staying(path)); options...)
        pid = pid_in(path)
        cancel!(source)
        return outcome(task), pid
    end
end

@testset "a child is left alone" for f in (
        run,
        read,
        command -> run(pipeline(command; stdout = IOBuffer())),
    )
    request, pid = cancelled_with_child(f)
    @test request isa CancellationRequest
    sleep(0.02)
    @test is_alive(pid)
    @ccall kill(pid::Cint, 9::Cint)::Cint
end

@testset "`open` does not wait for its child after a request" begin
    child = Ref{Any}()
    flood(process) = (child[] = process; write(process, zeros(UInt8, 10^7)))
    # The request is the write's, and not that of a later wait.
    @test stopped(() -> open(flood, `sleep 100`, "w")).sent > 0
    @test process_running(child[])
    kill(child[])
end

@testset "or killed" for f in (
        command -> read(command, String),
        command -> run(pipeline(command, `cat`)),
        command -> fetch(Threads.@spawn with_timeout(() -> run(command), LONG)),
        command -> lock(() -> run(command), ReentrantLock()),
        command -> lock(() -> read(ignorestatus(command)), ReentrantLock()),
        command -> open(read, command),
    )
    request, pid = cancelled_with_child(f; kill_processes = true)
    @test request isa CancellationRequest
    @test eventually(() -> !is_alive(pid))
end

@testset "only what the stopped function started is killed" begin
    start() = run(`sleep 100`; wait = false)
    before, in_time, shielded = start(),
        with_timeout(start, LONG; kill_processes = true),
        Ref{Any}()
    @test stops(; kill_processes = true) do
        shielded[] = with(start, CANCEL_TOKEN => nothing)
        wait(before)
    end
    sleep(0.05)
    for process in (before, in_time, shielded[])
        @test process_running(process)
        kill(process)
    end
    @test_throws ProcessFailedException with_timeout(
        () -> run(`false`),
        LONG;
        kill_processes = true,
    )
end
