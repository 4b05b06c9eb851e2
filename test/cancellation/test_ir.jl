using RustLowering: opt, LoweringError

check_ir_files(joinpath(@__DIR__, "ir"))

@testset "the checker notices each missing clear" begin
    ir = opt(read(joinpath(@__DIR__, "ir", "points.ll"), String), "function(rust-cancellation)")
    # The clear at the start of a point is needed only if another point comes before it.
    clears = findall(r"store atomic volatile ptr null.*\n(?=.*fence.*\n(?!.*getelementptr))", ir)
    @test length(clears) >= 10
    for clear in clears
        broken = ir[1:(first(clear) - 1)] * ir[(last(clear) + 1):end]
        @test_throws "a region may be open at" opt(broken, "function(rust-check-regions)")
    end
end

@testset "dominators are recomputed after blocks are split (trap 6)" begin
    ir = read(joinpath(@__DIR__, "ir", "points.ll"), String)
    passes = "function(require<domtree>,require<loops>,rust-cancellation,verify<domtree>,verify<loops>)"
    @test occursin("__sigsetjmp", opt(ir, passes))
    preserving = """
        declare ptr @julia.get_pgcstack()
        declare i32 @julia.cancellation_point()
        declare token @llvm.julia.gc_preserve_begin(...)
        declare void @llvm.julia.gc_preserve_end(token)
        declare ptr addrspace(10) @make()
        declare void @collect()
        define void @f() {
          %task = call ptr @julia.get_pgcstack()
          call i32 @julia.cancellation_point()
          %kept = call ptr addrspace(10) @make()
          %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %kept)
          br label %inside
        inside:
          call void @collect()
          call void @llvm.julia.gc_preserve_end(token %token)
          ret void
        }"""
    rooted = opt(preserving, "function(require<domtree>,rust-cancellation,LateLowerGCFrame)")
    @test occursin(r"store ptr addrspace\(10\) %kept.*\n.*call void @collect", rooted)
end

@testset "bad parameters" begin
    @test_throws "unknown parameter 'slot'" opt("", "function(rust-cancellation<slot>)")
    @test_throws "'eh' takes a number" opt("", "function(rust-cancellation<eh=-1>)")
end
