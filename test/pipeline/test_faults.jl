# A Rust panic in a pass names the pass and the function, and the IR that it left is never run.

# No correct front end makes a barrier without a parent.
const FAULTY = """
declare void @julia.write_barrier(...)
define void @faulty() noinline {
  call void (...) @julia.write_barrier(), !julia.reset_region !{}
  ret void
}
"""

const MESSAGE = r"rust-carry-reset-sites on function @\S*faulty\S*: internal error: a write barrier"

@testset "in opt, it is an exception" begin
    code = """
    using RustLowering
    try
        RustLowering.opt(ARGS[1], "function(rust-carry-reset-sites)")
    catch error
        println(typeof(error), ": ", error.msg)
    end
    print(RustLowering.opt("define void @after() { ret void }", "function(rust-carry-reset-sites)"))
    """
    result = run_julia(`-e $code $FAULTY`)
    @test result.ok
    @test occursin(r"LoweringError: .*" * MESSAGE, result.output)
    @test occursin("define void @after", result.output)
end

@testset "in the JIT, it ends the process" begin
    code = """
    using RustLowering
    @eval faulty() = Base.llvmcall((\$(ARGS[1]), "faulty"), Cvoid, Tuple{})
    try
        faulty()
    finally
        println("went on")
    end
    """
    result = run_julia(`-O0 -e $code $FAULTY`)
    @test !result.ok && !result.timed_out
    @test occursin(MESSAGE, result.output)
    @test !occursin("went on", result.output)
end
