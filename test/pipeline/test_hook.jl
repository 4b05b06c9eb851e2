# Our passes in the real JIT: at each optimisation level, on each thread, and under reflection.

using InteractiveUtils: code_llvm, code_native

const REPLACEMENTS = ["JuliaLICMPass" => "rust-licm", "FinalLowerGCPass" => "rust-final-lower-gc"]

runs(name) = RustLowering.stats()[name].runs

# A function that no one has compiled yet, with a loop, an allocation and a GC frame.
const FRESH = :(n -> sum(only, [Ref(i) for i in 1:n]))

# The passes that ran in a child, according to LLVM's own timers.
function passes_run(level, prelude)
    code = "$prelude; print(Base.inferencebarrier($FRESH)(100))"
    result = run_julia(`-O$level -e $code`; env = ["JULIA_LLVM_ARGS" => "-time-passes"])
    @test result.ok && occursin("5050", result.output)
    return Set(found[1] for found in eachmatch(r"%\)  (\S+)$"m, result.output))
end

@testset "at -O$level" for level in 0:3
    stock, ours = passes_run(level, ""), passes_run(level, "using RustLowering")
    @test "FinalLowerGCPass" in stock
    @test ("JuliaLICMPass" in stock) == (level >= 2)
    for (julias, replacement) in REPLACEMENTS
        @test (replacement in ours) == (julias in stock)
    end
    @test "rust-cancellation" in ours
    @test "LateLowerGCPass" in ours
end

@testset "a pass that is replaced does not run" begin
    code = """
    using RustLowering
    println(stderr, "loaded"); flush(stderr)
    Base.inferencebarrier($FRESH)(100)
    foreach(RustLowering.disable!, $(last.(REPLACEMENTS)))
    println(stderr, "disabled"); flush(stderr)
    Base.inferencebarrier($FRESH)(100)
    """
    print_before = "-print-before=JuliaLICM -print-before=FinalLowerGC"
    result = run_julia(`-e $code`; env = ["JULIA_LLVM_ARGS" => print_before])
    @test result.ok
    loading, enabled, disabled = split(result.output, r"^(loaded|disabled)$"m)
    # The package's image has all that loading needs.
    @test loading == ""
    for (julias, _) in REPLACEMENTS
        @test !occursin(julias, enabled)
        @test occursin(julias, disabled)
    end
end

@testset "under $reflect" for reflect in (code_llvm, code_native)
    f = @eval function (xs)
        @cancel_check
        total = 0
        for x in xs
            total += x
        end
        return Ref(total)
    end
    show_code() = invokelatest(sprint, reflect, f, (Vector{Int},))
    show_code()
    names = ["rust-cancellation"; last.(REPLACEMENTS)]
    before = runs.(names)
    text = show_code()
    @test all(runs.(names) .> before)
    @test occursin("gc_small_alloc", text) && !occursin("julia.cancellation_point", text)
end

@testset "on threads that compile at once, while passes are switched" begin
    code = """
    using RustLowering
    using Base.Threads
    jobs = [@eval(n -> sum(only, [Ref(i + \$k) for i in 1:n])) for k in 1:48]
    compile(range) = @threads :static for k in range
        @assert Base.inferencebarrier(jobs[k])(100) == 5050 + 100k
    end
    lowered() = RustLowering.stats()["rust-final-lower-gc"].changed
    compile(1:4)
    before = lowered()
    compile(5:24)
    @assert lowered() - before >= 20

    done = Atomic{Bool}(false)
    switcher = @spawn :interactive while !done[]
        for switch in (RustLowering.disable!, RustLowering.enable!), name in $(last.(REPLACEMENTS))
            switch(name)
            sleep(0.002)
        end
    end
    compile(25:48)
    done[] = true
    wait(switcher)
    """
    @test passes_in_child(`-t4,2 -e $code`)
end

@testset "a workload gives stock Julia's answer" begin
    stock = run_julia(`$WORKLOAD 1`)
    ours = run_julia(`-e "using RustLowering; include(popfirst!(ARGS))" $WORKLOAD 1`)
    @test stock.ok && ours.ok && ours.output == stock.output
end
