include("../conformance/oracle.jl")

check_ir_files(joinpath(@__DIR__, "ir"))

@testset "the same as LLVM's pass" begin
    split = llvm_opt(
        read(joinpath(@__DIR__, "generator.ll"), String),
        "coro-early,cgscc(coro-split)",
    )
    @test occursin("call token @llvm.coro.id", split)
    @test cleanup_difference(split) === nothing
    unoptimised = replace(split, r"^(define .*\)) \{$"m => s"\1 noinline optnone {")
    @test unoptimised != split
    @test cleanup_difference(unoptimised) === nothing
    @test RustLowering.opt(unoptimised, "rust-coro-cleanup") ==
        RustLowering.opt(unoptimised, "coro-cleanup")
end

@testset "a malformed call is refused" begin
    refusal(declaration, call) = RustLowering.opt(
        "@g = external global i32\ndeclare $declaration\ndefine void @f(ptr %p) {\ncall $call\nret void\n}",
        "rust-coro-cleanup",
    )
    @test_throws "in @f, a call to llvm.coro.subfn.addr is malformed: its index" refusal(
        "ptr @llvm.coro.subfn.addr(ptr, i8)",
        "ptr @llvm.coro.subfn.addr(ptr %p, i8 2)",
    )
    @test_throws "its second argument" refusal(
        "ptr @llvm.coro.begin.custom.abi(ptr)",
        "ptr @llvm.coro.begin.custom.abi(ptr %p)",
    )
    @test_throws "both arguments must be globals" refusal(
        "void @llvm.coro.async.size.replace(ptr, ptr)",
        "void @llvm.coro.async.size.replace(ptr @g, ptr %p)",
    )
end

@testset "a generator in the JIT, at -O$level" for level in (0, 2)
    result = run_julia(`-O$level $(joinpath(@__DIR__, "generator.jl"))`)
    @test result.output == "[(1, 1), (1, 3), (2, 8), (3, 21), (5, 55), (8, 144)]\ntrue\n"
end
