# enable!, disable!, stats, status, and opt with its errors.

using RustLowering: LoweringError, disable!, enable!, opt, stats, status

const PASS = "rust-final-lower-gc"

compile_something() = invokelatest(@eval(x -> [x, x]), 21) == [21, 21]

@testset "switching a pass" begin
    compile_something()
    @test occursin(Regex("on +$PASS "), sprint(status))
    disable!(PASS)
    disable!(PASS)
    @test occursin(Regex("off +$PASS "), sprint(status))
    before = stats()[PASS]
    @test compile_something()
    @test stats()[PASS] == before
    enable!(SubString(" $PASS", 2))
    @test compile_something()
    after = stats()[PASS]
    @test after.runs > before.runs && after.changed > before.changed
    @test after.seconds > before.seconds && after.changed <= after.runs
    for switch in (enable!, disable!), name in ("rust-nothing", "", "$PASS\0", "\xff")
        @test_throws Regex("no pass named.*$PASS") switch(name)
    end
end

@testset "status names the versions" begin
    versions = "$(pkgversion(RustLowering)) on Julia $VERSION, LLVM $(Base.libllvm_version)"
    @test occursin(versions, sprint(status))
    @test stats() isa Dict{String}
end

const SUM = """
define i32 @sum(i32 %x) {
  %same = add i32 %x, 0
  ret i32 %same
}
"""

@testset "opt knows LLVM's passes, Julia's and ours" begin
    @test occursin("ret i32 %x", opt(SUM, "instcombine"))
    @test occursin("ret i32 %x", opt(SUM, "function(LateLowerGCFrame,$PASS,instsimplify)"))
    @test occursin("ret i32 %same", opt(SUM, "function(loop(JuliaLICM))"))
    @test opt(replace(SUM, "\n" => "\r\n"), "verify") == opt(SUM, "verify")
    @test occursin("ModuleID", opt("", "verify"))
end

@testset "opt's errors name the place" begin
    @test_throws r"<ir>:2:11" opt(replace(SUM, "add" => "subtract"), "verify")
    @test_throws r"<ir>:1:1" opt("\xff\xfe", "verify")
    cyclic = replace(SUM, "%x, 0" => "%same, 0")
    @test_throws r"invalid IR in function @sum" opt(cyclic, "verify")
    @test_throws r"unknown .*pass 'rust-nothing'" opt(SUM, "function(gvn,rust-nothing)")
    @test_throws r"rust-carry-reset-sites: unknown parameter 'x'" opt(
        SUM,
        "function(rust-carry-reset-sites<x>)",
    )
    for pipeline in ("", "function(", "function(gvn))", "loop($PASS)", "gvn\0", "gvn,,gvn")
        @test_throws LoweringError opt(SUM, pipeline)
    end
    @test occursin("ret i32 %x", opt(SUM, "instcombine"))
end
