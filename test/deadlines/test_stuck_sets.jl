# Test sets that cannot be stopped. The suites fail on purpose, so each runs in a child.

const PRELUDE = """
using RustLowering, Test, Base.ScopedValues
const GATE = Libc.malloc(64)
@ccall uv_sem_init(GATE::Ptr{Cvoid}, 0::Cuint)::Cint
@noinline stuck_in_c() = @ccall uv_sem_wait(GATE::Ptr{Cvoid})::Cvoid
@noinline stuck_shielded() = with(() -> wait(Base.Event()), CANCEL_TOKEN => nothing)
"""

function run_suite(suite, threads; grace = 3, env = [])
    return mktemp() do path, _
        write(path, PRELUDE * suite)
        run_julia(`-t$threads $path`; env = ["RUSTLOWERING_TEST_GRACE" => grace, env...])
    end
end

@testset "a set that waits for a blocked task is freed, and one in foreign code ends the run" begin
    result = run_suite(
        """
        @testset "all" begin
            @testset "before" begin @test true; @test true end
            @timed_testset 2 "waits" begin
                @sync @async stuck_shielded()
            end
            @testset "between" begin @test true end
            @timed_testset 2 "foreign" begin
                @test true
                @testset "inner" begin stuck_in_c() end
            end
            println("never reached")
        end
        """,
        "1,0",
    )
    output = result.output
    result.exitcode == 1 || print(output)
    @test result.exitcode == 1 && !occursin("never reached", output)
    @test occursin(
        r"\"waits\" has not stopped 3.0 s after.*stuck_shielded.*The run goes on"s,
        output,
    )
    @test occursin(
        r"\"foreign\" has not stopped.*in a foreign call:.*stuck_in_c.*cannot go on"s,
        output,
    )
    @test occursin(r"^all +\| +4 +2 +6 "m, output)
    @test occursin(r"^    inner +\| +1 +1 "m, output)
end

@testset "a task that holds a thread ends the run, under the setting too" begin
    result = run_suite(
        """
        @testset "first" begin @test true end
        @testset "second" begin
            @sync Threads.@spawn stuck_in_c()
        end
        """,
        "1,1";
        env = ["RUSTLOWERING_TEST_TIMEOUT" => "8"],
    )
    result.exitcode == 1 || print(result.output)
    @test result.exitcode == 1
    @test occursin(r"first +\| +1 +1 .*stuck_in_c.*cannot go on.*second +\| +1 +1 "s, result.output)
end

@testset "a collection that can never begin is called off" begin
    result = run_suite(
        """
        @timed_testset 1 "collects" begin
            with(CANCEL_TOKEN => nothing) do
                is_in = Threads.Atomic{Bool}(false)
                Threads.@spawn (is_in[] = true; stuck_in_c())
                while !is_in[] yield() end
                while true GC.gc() end
            end
        end
        """,
        "1,1";
        grace = 1,
    )
    result.exitcode == 1 || print(result.output)
    @test result.exitcode == 1
    @test occursin(r"stuck_in_c.*cannot go on.*collects +\| +1 +1 "s, result.output)
end

@testset "a wrong grace" begin
    result = run_suite("@timed_testset 1 begin end", "1,0"; grace = "-1")
    @test occursin("RUSTLOWERING_TEST_GRACE must be a positive number of seconds", result.output)
end
