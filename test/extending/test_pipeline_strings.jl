# What a pipeline string may name, and what its passes skip. `make every-pass` tries all the names.

using RustLowering: opt, register_pass, stats, unregister_pass

@testset "instcombine does not check for a fixpoint" begin
    # A second round finds more, once the first has folded what comes round the loop.
    ir = """
        define i32 @f(i32 %x, i1 %again) {
        entry:
          br label %loop
        loop:
          %sum = phi i32 [ 2, %entry ], [ %next, %loop ]
          %high = lshr i32 %sum, 4
          %odd = or i32 %sum, 1
          %next = mul i32 %high, 4
          br i1 %again, label %loop, label %exit
        exit:
          ret i32 %odd
        }
        """
    stock = `$(llvm_tool("opt")) -disable-output -passes=instcombine`
    complaint = IOBuffer()
    run(pipeline(ignorestatus(stock); stdin = IOBuffer(ir), stderr = complaint))
    @test contains(String(take!(complaint)), "did not reach a fixpoint")
    for text in ("instcombine", "dce,instcombine<max-iterations=1>", "cgscc(function(instcombine))")
        @test !contains(opt(ir, text), "%high")
    end
    @test_throws "verify-fixpoint ends the process" opt(ir, "instcombine<verify-fixpoint>")
end

@testset "nor does it in the JIT" begin
    script = """
        using RustLowering
        RustLowering.register_pass("tidy", "instcombine,dse"; after = "AfterVectorization")
        function keep_some(n)
            kept = Any[]
            for i in 1:n
                words = Vector{String}(undef, 200n)
                words[i] = "a"
                println(devnull, words[i])
                i % 4 == 1 && push!(kept, empty!(words))
            end
            return kept
        end
        print(length(keep_some(4)))
        """
    @test run_julia(`-e $script`).output == "1"
end

@testset "$text is refused" for (text, reason, is_only_in_jit) in (
        ("dce,trigger-crash", "is there to end the process", false),
        ("function(codegenprepare)", "only inside the code generator", false),
        ("loop-mssa(licm,loop-unroll-full)", "does not keep MemorySSA", false),
        ("licm,loop-interchange", "does not keep MemorySSA", false),
        ("asan<kernel>", "needs a runtime", true),
        ("function(dce,LateLowerGCFrame)", "lowers Julia's IR", true),
        ("deadargelim", "other modules call", true),
        ("hotcoldsplit", "no GC frame", true),
    )
    @test_throws reason register_pass("p", text; after = "gvn")
    is_only_in_jit ? @test(opt("", text) isa String) : @test_throws reason opt("", text)
end

@testset "a pass that needs a target gets one or is refused" begin
    ir = "define void @f() {\nret void\n}\n"
    @test_throws "target triple" opt(ir, "expand-memcmp")
    @test contains(opt("target triple = \"x86_64-linux-gnu\"\n" * ir, "expand-memcmp"), "@f")
end

@testset "optimisations skip optnone functions, and lowerings do not" begin
    ir(attributes) = """
        define void @f(i1 %again) noinline $attributes {
        entry:
          br label %loop
        loop:
          br i1 %again, label %loop, label %exit
        exit:
          ret void
        }
        """
    function runs_on(name, attributes, pipeline = name)
        # The JIT's runs count too, so the first round is only there to compile this.
        return last([has_run(name, ir(attributes), pipeline) for _ in 1:2])
    end
    function has_run(name, text, pipeline)
        before = stats()[name].runs
        opt(text, pipeline)
        return stats()[name].runs > before
    end
    names = collect(keys(stats()))
    @test all(name -> runs_on(name, ""), names)
    skipped = filter(name -> !runs_on(name, "optnone"), names)
    @test skipped ⊇ ["rust-licm", "rust-loop-barriers", "rust-alloc-reuse", "rust-strip-mine"]
    lowerings = ["cancellation", "place-markers", "carry-reset-sites", "final-lower-gc"]
    @test isdisjoint(skipped, "rust-" .* lowerings)

    # The passes in a registered string decide for themselves.
    register_pass("both", "function(rust-loop-barriers,rust-final-lower-gc)"; after = "gvn")
    @test runs_on("rust-loop-barriers", "", "both")
    @test !runs_on("rust-loop-barriers", "optnone", "both")
    @test runs_on("rust-final-lower-gc", "optnone", "both")
    unregister_pass("both")
end
