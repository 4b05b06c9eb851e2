# Programs that LLVM's pass miscompiles or ignores, under a collector that moves everything.

include("../conformance/oracle.jl")
include("../../examples/copying_collector/harness.jl")

const DECLARATIONS = """
    target triple = "x86_64-unknown-linux-gnu"
    declare ptr addrspace(1) @gc_alloc(i32, i32)
    declare void @gc_poll()
    declare void @print(i64)
    """

@testset "$name" for name in readdir(joinpath(@__DIR__, "runs"))
    text = read(joinpath(@__DIR__, "runs", name), String)
    expected = join(m[1] * "\n" for m in eachmatch(r"^; PRINTS: (.*)$"m, text))
    @test !isempty(expected)
    for before in ("verify", "function(instcombine,simplifycfg)")
        rewritten = RustLowering.opt(DECLARATIONS * text, "$before,$REWRITTEN")
        moved = run_with_collector(rewritten)
        @test (moved.ok, moved.output) == (true, expected)
        @test occursin(r"moved [1-9]", moved.log)
    end
    @test lost_debug_info(DECLARATIONS * text, identity) == []
end

@testset "what Clang makes of C++ at -O2" begin
    source = joinpath(@__DIR__, "clang", "containers")
    ir = replace(
        read("$source.ll", String),
        r"^(define .*) (!dbg !\d+ \{)$"m => s"\1 gc \"statepoint-example\" \2",
    )
    # It is only a test of these while the optimiser produces them.
    for shape in ("phi { ptr addrspace(1)", "phi <2 x ptr addrspace(1)>", "[ undef, ")
        @test occursin(shape, ir)
    end
    plain = ["-DGC=", "-x", "c++", "$source.cpp"]
    expected = run_with_collector(""; sources = plain, arguments = ["still"])
    @test expected.ok && count('\n', expected.output) == 3
    for before in ("verify", "default<O3>")
        rewritten = RustLowering.opt(ir, "$before,$REWRITTEN")
        moved = run_with_collector(rewritten)
        @test (moved.ok, moved.output) == (true, expected.output)
    end
    @test run_with_collector(RustLowering.opt(ir, UNRELOCATED)).output != expected.output
    @test debug_info(RustLowering.opt(ir, REWRITTEN)) ⊇ debug_info(RustLowering.opt(ir, "verify"))
end
