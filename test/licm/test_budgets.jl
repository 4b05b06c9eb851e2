include("shapes.jl")

@testset "past its budget a pass stops, and says so" begin
    env = ["JULIA_LLVM_ARGS" => "-pass-remarks-missed=rust-"]
    (; ok, output) = run_julia(`$(joinpath(@__DIR__, "budgets.jl"))`; env)
    @test ok
    lines = filter(contains(r"too long|changed$"), split(output, '\n'))
    @test replace.(lines, r"^remark: \S+ |, because.*" => "") ==
        [
            "sites 200: changed",
            "leaving the function as it is",
            "sites 300: unchanged",
            "preserves_and_exits 10: changed",
            "leaving the rest of the loop as it is",
            "preserves_and_exits 100: changed",
            "nest 10: changed",
            "leaving the rest of the function as it is",
            "nest 400: unchanged",
            "handlers 10: unchanged",
            "all objects escape",
            "handlers 600: changed",
        ]
end

function lines_added(f)
    (; changes) = RustLowering.pass_diff("rust-alloc-reuse", f, SHAPE_ARGUMENTS)
    return sum(change -> count(r"^\+"m, change.hunks), changes; init = 0)
end

# The passes that follow take more than linear time in the code that they are given.
@testset "scopes for $name add code in proportion" for name in ("try blocks", "rare escapes")
    few, many = (lines_added(shaped(Dict(SHAPES)[name], n)) for n in (3, 30))
    @test 0 < many <= 11few
end
