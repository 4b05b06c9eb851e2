# Time limits for test sets. The suites fail on purpose, so each runs in a child.

const PRELUDE = """
using RustLowering, Test
function stuck(n)
    x = UInt(1)
    for _ in 1:n
        x = x * 0x5851f42d4c957f2d + (x >> 7) + 1
    end
    return x
end
"""

function run_suite(suite; env = [])
    return mktemp() do path, _
        write(path, PRELUDE * suite)
        run_julia(`$path`; env)
    end
end

@testset "@timed_testset" begin
    result = run_suite(
        """
        results = Test.DefaultTestSet("all")
        Test.push_testset(results)
        @timed_testset 1000 "in time" begin
            @testset "nested" begin @test true end
        end
        @timed_testset 0.5 "a call" begin
            @test stuck(typemax(Int)) == 0
        end
        @timed_testset 0.5 "a loop" begin
            rounds = 0
            closure = () -> rounds
            while true
                rounds += 1
            end
        end
        @timed_testset 0.5 "asleep" begin
            @testset "nested" begin sleep(1000) end
        end
        @timed_testset 0.01 "foreign" begin
            Libc.systemsleep(0.1)
        end
        @timed_testset 0.5 "each \$n" for n in (typemax(Int), 3)
            Base.donotdelete(stuck(n))
        end
        @testset "after" begin
            @test CANCEL_TOKEN[] === nothing
        end
        for set in results.results
            errors = Test.filter_errors(set)
            is_timeout(error) = occursin("CancellationRequest: timeout after", error.backtrace)
            names_place(error) = occursin("] stuck", error.backtrace)
            println("=> ", set.description, " ", length(errors), count(is_timeout, errors), count(names_place, errors))
        end
        """,
    )
    @test result.ok
    @test [line[4:end] for line in split(result.output, '\n') if startswith(line, "=> ")] ==
        [
            "in time 000",
            "a call 111",
            "a loop 110",
            "asleep 110",
            "foreign 110",
            "each $(typemax(Int)) 111",
            "each 3 000",
            "after 000",
        ]
end

const SUITE = """
@testset "first" begin
    @test stuck(parse(Int, ENV["ROUNDS"])) != 0
end
@testset "second" begin
    @testset "nested" begin @test 1 + 1 == 2 end
end
"""

@testset "one setting for every top-level set" begin
    result = run_suite(SUITE; env = ["RUSTLOWERING_TEST_TIMEOUT" => "2", "ROUNDS" => typemax(Int)])
    @test result.exitcode == 1
    @test occursin("CancellationRequest: timeout after 2.0 s", result.output)
    @test occursin("stuck(", result.output)
    @test occursin(r"second +\| +1 +1 ", result.output)

    result = run_suite(SUITE; env = ["RUSTLOWERING_TEST_TIMEOUT" => "200", "ROUNDS" => 3])
    @test result.ok
    @test occursin(r"first +\| +1 +1 .*second +\| +1 +1 "s, result.output)

    result = run_suite(SUITE; env = ["RUSTLOWERING_TEST_TIMEOUT" => "soon", "ROUNDS" => 3])
    @test occursin("RUSTLOWERING_TEST_TIMEOUT must be a positive number of seconds", result.output)
    @test !result.ok
end
