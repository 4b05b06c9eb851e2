# Regular expressions.

# Each start stays below PCRE's own limit, and there are very many starts.
const ENDLESS, INTERPRETED = r"(a+)+[bc]", r"(*NO_JIT)(a+)+[bc]"
const SUBJECT = ("a"^16 * " ")^1_000_000

@testset "matches stop" begin
    @test on_worker(() -> is_stopped(() -> occursin(ENDLESS, SUBJECT)))
    @test is_stopped(() -> match(ENDLESS, SubString(SUBJECT, 2)))
    @test is_stopped(() -> findfirst(ENDLESS, SUBJECT))
    @test is_stopped(() -> replace(SUBJECT, ENDLESS => "x"))
    @test is_stopped(() -> endswith(SUBJECT, ENDLESS))
    @test is_stopped(() -> match(INTERPRETED, SUBJECT))
end

@testset "their results are the same" begin
    for pattern in (ENDLESS, INTERPRETED)
        @test limited(() -> match(pattern, "xaab").captures) == ["aa"]
        @test limited(() -> replace("aab ac", pattern => s"<\1>")) == "<aa> <a>"
        @test limited(() -> (startswith("abx", pattern), endswith("abx", pattern))) == (true, false)
    end
    # The interpreter's memory grows with this one.
    @test limited(() -> startswith("ab"^20_000 * "c", r"(a|b)*c"))
    @test limited(() -> occursin(r"(*NO_JIT)a+b", "aab"))
    @test_throws "match limit" limited(() -> occursin(r"(a+)+[bc]", "a"^60))
    # Base matches patterns in code that expects no exception.
    found = Ref(false)
    short() = (found[] = occursin(ENDLESS, "ab"))
    "autocancel" in ARGS || (outcome(() -> when_cancelled(short), 0.1); @test found[])
end

@testset "stopped matches leave no memory" begin
    # A block for the results has 16 bytes for each group.
    wide = Regex("(a+)+[bc]" * "(x)?"^2000)
    for job in (() -> replace(SUBJECT, r"^a" => "", wide => ""), () -> endswith(SUBJECT, wide))
        @test is_stopped(job, 0.2)
        @test growth(() -> foreach(_ -> outcome(job, 0.002), 1:30)) < 300_000
    end
end
