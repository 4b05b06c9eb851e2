include("../conformance/oracle.jl")
include("shapes.jl")

check_ir_files(joinpath(@__DIR__, "ir"))

rewrite(ir) = RustLowering.opt(ir, "rust-rewrite-statepoints")

@testset "stripping is the same as LLVM's" begin
    ir = read(joinpath(@__DIR__, "ir", "strip.ll"), String)
    rest(text) = replace(text, r"^define void @collected.*?^}"ms => "", r"^declare token.*"m => "")
    theirs = llvm_opt(ir, "rewrite-statepoints-for-gc")
    @test first_difference(rest(RustLowering.opt(ir, "rust-strip-gc-deref")), rest(theirs)) ===
        nothing
end

@testset "what cannot be rewritten is refused" begin
    in_function(body; gc = "statepoint-example") = rewrite(
        """
        declare void @poll()
        declare i32 @variadic(...)
        declare i32 @personality(...)
        declare <2 x ptr addrspace(1)> @llvm.vp.load.v2p1.p0(ptr, <2 x i1>, i32)
        declare { <2 x ptr addrspace(1)>, <2 x ptr addrspace(1)> } @llvm.experimental.vector.deinterleave2.v4p1(<4 x ptr addrspace(1)>)
        declare void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i32)
        define void @f(ptr addrspace(1) %p, ptr %out) gc "$gc" personality ptr @personality {
          $body
          ret void
        }""",
    )
    across(type, definition) = "%v = $definition\ncall void @poll()\nstore $type %v, ptr %out"
    loaded(type) = across(type, "load $type, ptr %out")
    invoke = "invoke void @poll() to label %done unwind label %pad\npad:\n"

    @test_throws "in @f, the GC strategy \"boehm\" is unknown" in_function(""; gc = "boehm")
    @test_throws "at most 4096 pieces" in_function(loaded("{ i8, [4096 x ptr addrspace(1)] }"))
    vector = "<2 x ptr addrspace(1)>"
    @test_throws r"base of a live pointer from .*@llvm.vp.load.* is not known" in_function(across(
        vector,
        "call $vector @llvm.vp.load.v2p1.p0(ptr %out, <2 x i1> <i1 1, i1 0>, i32 2)",
    ))
    halves = "{ $vector, $vector }"
    @test_throws r"@llvm.experimental.vector.deinterleave2.* is not known" in_function(
        "%four = getelementptr i8, ptr addrspace(1) %p, <4 x i64> <i64 1, i64 2, i64 3, i64 4>\n" *
            across(
                halves,
                "call $halves @llvm.experimental.vector.deinterleave2.v4p1(<4 x ptr addrspace(1)> %four)",
            ),
    )
    @test_throws "only pointers and fixed vectors" in_function(loaded(
        "<vscale x 2 x ptr addrspace(1)>",
    ))
    @test_throws "variadic and returns a value" in_function("call i32 (...) @variadic()")
    @test_throws "musttail" in_function("musttail call void @f(ptr addrspace(1) %p, ptr %out)")
    @test_throws "\"kcfi\" operand bundle" in_function("call void %out() [ \"kcfi\"(i32 1) ]")
    @test_throws "unknown \"lazy\"" in_function("call void @poll() \"deopt-lowering\"=\"lazy\"")
    @test_throws "does not fit" in_function(
        "call void @poll() \"statepoint-num-patch-bytes\"=\"3000000000\"",
    )
    @test_throws "over 16 bytes" in_function(
        "call void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1) align 32 %p, ptr addrspace(1) align 32 %p, i64 64, i32 32)",
    )
    @test_throws "`landingpad token`" in_function(
        invoke * "landingpad i32 cleanup\nstore i8 0, ptr addrspace(1) %p\nbr label %done\ndone:",
    )
    @test_throws "funclets" in_function(
        invoke * "%c = cleanuppad within none []\ncleanupret from %c unwind to caller\ndone:",
    )
    @test_throws "is lost outside the GC address space" in_function(
        "%raw = addrspacecast ptr addrspace(1) %p to ptr\n%in = getelementptr i8, ptr %raw, i64 8\n" *
            across("ptr addrspace(1)", "addrspacecast ptr %in to ptr addrspace(1)"),
    )
    @test count("call coldcc", in_function(loaded("{ i8, [2 x ptr addrspace(1)] }"))) == 2
    exchange = "%pair = cmpxchg ptr %out, ptr addrspace(1) null, ptr addrspace(1) %p seq_cst seq_cst\n"
    extracted = across("ptr addrspace(1)", "extractvalue { ptr addrspace(1), i1 } %pair, 0")
    @test occursin("; (%v, %v)", in_function(exchange * extracted))
end

# A task's stack is too small for any recursion on these.
@testset "100,000 deep: $name" for (name, ir, relocations) in [
        ("blocks", block_chain(100_000), 100_000),
        ("GEPs", gep_chain(100_000), 2),
        ("loops", loop_nest(50_000), 1),
    ]
    output = fetch(schedule(Task(() -> rewrite(ir), 1 << 20)))
    @test count("call coldcc", output) == relocations
end

@testset "in the JIT" begin
    script = """
    using RustLowering, InteractiveUtils
    foreach(RustLowering.enable!, ["rust-rewrite-statepoints", "rust-strip-gc-deref"])
    const IR = \"""
        declare i32 @getpid()
        define internal i64 @collected(i64 %address) noinline gc "statepoint-example" {
          %object = inttoptr i64 %address to ptr addrspace(1)
          call i32 @getpid()
          %value = load volatile i64, ptr addrspace(1) %object
          ret i64 %value
        }
        define i64 @entry(i64 %address) {
          %value = call i64 @collected(i64 %address)
          ret i64 %value
        }\"""
    f(cell) = GC.@preserve cell Base.llvmcall((IR, "entry"), Int, Tuple{UInt}, UInt(pointer(cell)))
    code = sprint(io -> code_llvm(io, f, (Vector{Int},); dump_module = true))
    print(f([42]), " ", occursin("gc.relocate", code))
    """
    @test run_julia(`-e $script`).output == "42 true"
end
