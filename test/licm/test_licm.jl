@testset "small IR files" check_ir_files(joinpath(@__DIR__, "ir"))

upstream(name) = joinpath(JULIA_TESTS, "llvmpasses", name)

# What LLVM writes to the standard error stream while `job` runs.
function printed_by(job)
    return mktemp() do path, io
        redirect_stderr(io) do
            job()
        end
        read(path, String)
    end
end

@testset "Julia's own tests" begin
    for name in ("julia-licm.ll", "julia-licm-fail.ll")
        result = RustLowering.opt(read(upstream(name), String), "function(loop(rust-licm))")
        @test filecheck(result, upstream(name); prefixes = "CHECK,OPAQUE")
    end
    path = upstream("julia-licm-memoryssa.ll")
    pipeline = "function(loop-mssa(rust-licm),print<memoryssa>)"
    printed = printed_by(() -> RustLowering.opt(read(path, String), pipeline))
    @test filecheck(printed, path; prefixes = "CHECK,OPAQUE")
end

@testset "an unknown parameter is refused" begin
    @test_throws "unknown parameter 'fast'" RustLowering.opt("", "function(loop(rust-licm<fast>))")
end

@testset "programs that stock Julia gets wrong, and remarks" begin
    programs = [
        joinpath(pkgdir(RustLowering), "examples", "shared_exception.jl"),
        readdir(joinpath(@__DIR__, "cases"); join = true)...,
    ]
    script = "using RustLowering; foreach(path -> Base.include(Module(), path), ARGS)"
    env = ["JULIA_LLVM_ARGS" => "-pass-remarks=rust-licm -pass-remarks-missed=rust-licm"]
    (; ok, output) = run_julia(`-e $script $programs`; env)
    @test ok
    @test filter(!startswith("remark:"), split(strip(output), '\n')) ==
        ["[1, 3, 5]", "OK", "OK", "OK"]
    @test occursin("hoisting preserve begin", output)
    @test occursin("sinking preserve end", output)
    @test occursin("not hoisting gc allocation because it may escape", output)
    @test occursin("not hoisting write barrier because the loop has a safepoint", output)
end
