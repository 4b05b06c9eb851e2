using RustLowering: LoweringError, disable!, enable!, opt, register_pass, stats, unregister_pass

include("c_passes.jl")

const IR = """
    define i64 @f(i64 %x) {
      %dead = mul i64 %x, 3
      %y = xor i64 %x, $MAGIC
      ret i64 %y
    }
    """

const NEST = """
    define void @f(i1 %a, i1 %b) {
    entry:
      br i1 %a, label %outer, label %exit
    outer:
      br label %inner
    inner:
      br i1 %a, label %inner, label %latch
    latch:
      br i1 %b, label %outer, label %exit
    exit:
      ret void
    }
    """

running(; options...) = [
    e.name
    for e in RustLowering.pipeline(; options...)
    if e.state !== :removed && e.kind !== :adaptor
]

# What MAGIC has become inside a loop, and outside it.
function magic_in_loop()
    f = @eval function (v, x)
        for i in eachindex(v)
            v[i] ⊻= $MAGIC
        end
        return x ⊻ $MAGIC
    end
    v = zeros(Int, 100)
    outside = invokelatest(f, v, 0)
    return only(unique(v)), outside
end

@testset "a pass is active at once, and can be switched" begin
    @test magic_now() == MAGIC
    with_pass("p", c_pass(:rewrite_function); before = "LateLowerGCFrame", data = cell(7)) do
        @test magic_now() == 7
        @test stats()["p"].changed == 1 <= stats()["p"].runs
        disable!("p")
        @test magic_now() == MAGIC
        @test contains(opt(IR, "p"), "xor i64 %x, 7")
        enable!("p")
        @test magic_now() == 7
        @test stats()["p"].changed == 3
        @test contains(sprint(RustLowering.status), r"on +p ")
        @test_throws "takes none" opt(IR, "p<fast>")
    end
    @test magic_now() == MAGIC
    @test !haskey(stats(), "p")
end

@testset "a $unit pass $position $anchor" for unit in (:module, :function, :loop), (
        position,
        anchor,
    ) in (
        :after => "BeforeEarlyOptimization", # among module passes
        :before => "float2int",              # among function passes under the call graph
        :after => "JuliaLICM",               # among loop passes that keep MemorySSA
        :before => "loop-unroll-full",       # among loop and loop-nest passes
        :replace => "loop-idiom",
    )
    pass = c_pass("rewrite_$unit")
    stock = running()
    with_pass("p", pass; unit, data = cell(7), position => anchor) do
        @test magic_in_loop() == (7, unit === :loop ? MAGIC : 7)
        @test filter(!=("p"), running()) == filter(!=(position === :replace ? anchor : ""), stock)
    end
end

@testset "each name that pipeline() shows is a position" begin
    runs = cell(0)
    for anchor in unique(running(; image = true))
        with_pass("p", c_pass(:count_runs); unit = :module, after = anchor, data = runs) do
            names = running(; image = true)
            @test count(==("p"), names) == count(==(anchor), names)
        end
    end
end

@testset "cutting every list changes no result" begin
    anchors = unique(running())
    for (index, anchor) in enumerate(anchors)
        register_pass(
            "cut$index",
            c_pass(:count_runs);
            unit = :module,
            after = anchor,
            data = cell(0),
        )
    end
    f = @eval n -> sum(length(string(Ref(i)[])) * j for i in 1:n for j in 1:i)
    @test invokelatest(f, 12) == 165 + 2 * (55 + 66 + 78)
    @test all(index -> stats()["cut$index"].runs > 0, eachindex(anchors))
    foreach(index -> unregister_pass("cut$index"), eachindex(anchors))
end

@testset "a loop pass sees inner loops first, in simplified form" begin
    depths = cell(0)
    with_pass("p", c_pass(:record_depths); unit = :loop, after = "JuliaLICM", data = depths) do
        disable!("p")
        for passes in ("p", "function(p)", "function(loop(p))")
            unsafe_store!(depths, 0)
            opt(NEST, passes)
            @test unsafe_load(depths) == 21
        end
    end
end

@testset "order at one position" begin
    at(name) = findfirst(==(name), running())
    with_pass("one", "dce"; before = "LateLowerGCFrame") do
        with_pass("two", "dce"; before = "LateLowerGCFrame") do
            @test at("two") == at("one") + 1
            # Nothing comes between our lowerings and Julia's.
            @test all(startswith("rust-"), running()[(at("two") + 1):(at("LateLowerGCFrame") - 1)])
            @test at("two") < at("rust-carry-reset-sites")
            with_pass("between", "dce"; after = "one") do
                @test at("between") == at("one") + 1
                @test_throws "'between' refers to it" unregister_pass("one")
            end
        end
    end
    with_pass("one", "dce"; replace = "JuliaLICM") do
        @test isdisjoint(("JuliaLICM", "rust-licm"), running())
        with_pass("two", "dce"; replace = "JuliaLICMPass") do
            @test ("one" in running(), "two" in running()) == (false, true)
            disable!("two")
            @test ("one" in running(), "two" in running()) == (true, false)
        end
    end
end

@testset "pipeline strings" begin
    with_pass("inner", c_pass(:rewrite_function); after = "gvn", data = cell(8)) do
        disable!("inner")
        for text in (
                "inner,dce",
                "globaldce,function(inner,dce)",
                "function(loop-mssa(licm),inner,dce)",
            )
            with_pass("p", text; after = "JuliaLICM") do
                @test magic_now() == 8
                @test stats()["p"].changed >= 1
                @test !contains(opt(IR, "p"), "%dead")
                @test_throws "'p' refers to it" unregister_pass("inner")
            end
        end
    end
    with_pass("p", "licm"; replace = "loop-rotate") do
        @test magic_in_loop() == (MAGIC, MAGIC)
    end
end

@testset "refusals leave the pipeline as it was" begin
    stock, pass = running(), c_pass(:count_runs)
    @test_throws "exactly one" register_pass("p", pass)
    @test_throws "exactly one" register_pass("p", "dce"; before = "gvn", after = "gvn")
    @test_throws "unit must be" register_pass("p", pass; after = "gvn", unit = :block)
    @test_throws "null pointer" register_pass("p", C_NULL; after = "gvn")
    @test_throws ArgumentError register_pass("p\0q", "dce"; after = "gvn")
    @test_throws "Near matches: LateLowerGCFrame" register_pass("p", pass; before = "LateLowerGC")
    @test_throws "Near matches: gvn" register_pass("p", pass; before = "gnv")
    @test_throws r"Near matches: .*JuliaLICM" register_pass("p", pass; before = "julia-licm")
    @test_throws "pipeline() lists them" register_pass("p", pass; before = "zzzz")
    for lowering in ("LateLowerGCFrame", "FinalLowerGC", "LowerPTLSPass", "LowerExcHandlersPass")
        @test_throws "cannot do without" register_pass("p", pass; replace = lowering)
        @test_throws "cannot do without" register_pass("p", "dce"; replace = lowering)
    end
    @test_throws "Switch it off" register_pass("p", pass; replace = "rust-final-lower-gc")
    for name in (
            "",
            "a b",
            "a,b",
            "a<b>",
            "gvn",
            "GVNPass",
            "AllocOpt",
            "BeforeLICM",
            "loop",
            "julia-x",
            "rust-final-lower-gc",
        )
        @test_throws "cannot register '$name'" register_pass(name, pass; after = "gvn")
    end
    @test_throws "no-such-pass" register_pass("p", "dce,no-such-pass"; after = "gvn")
    @test_throws LoweringError register_pass("p", ""; after = "gvn")
    @test_throws LoweringError register_pass("p", "p"; after = "gvn")
    @test_throws "write loop-mssa(licm)" register_pass("p", "dce,licm"; after = "gvn")
    @test_throws "write loop-mssa(licm)" opt(NEST, "function(loop(licm))")
    @test_throws "built in" unregister_pass("rust-final-lower-gc")
    @test_throws "no pass has that name" unregister_pass("p")
    @test running() == stock
end

@testset "failures name the pass" begin
    with_pass("breaker", c_pass(:break_function); after = "gvn") do
        @test_throws r"breaker on function @f: the IR is invalid after" opt(IR, "dce,breaker,dce")
    end
    with_pass("refuser", c_pass(:refuse); after = "JuliaMultiVersioning") do
        @test_throws "refuser on function @f: not today" opt(IR, "refuser")
    end
    program = """
        using RustLowering; include($(repr(joinpath(@__DIR__, "c_passes.jl"))))
        RustLowering.register_pass("breaker", c_pass(:break_function); after = "gvn")
        println("survived with ", magic_now())
        """
    result = run_julia(`-e $program`; env = CHILD_ENV)
    @test contains(result.output, r"breaker on function @julia_\S+: the IR is invalid after")
    @test !result.ok && !contains(result.output, "survived with")
end

@testset "$script" for script in ("while_compiling.jl", "written_in_julia.jl")
    @test passes_in_child(`--threads=4 $(joinpath(@__DIR__, script))`; env = CHILD_ENV)
end

@testset "a pass that makes Julia compile is named, and does not hang" begin
    program = """
        using RustLowering
        const HELPER = Ref{Any}(nothing)
        pass(::Ptr{Cvoid}, ::Ptr{Cvoid}) = (HELPER[] === nothing || HELPER[](1); Cint(0))
        RustLowering.register_pass("p", @cfunction(pass, Cint, (Ptr{Cvoid}, Ptr{Cvoid})); after = "gvn")
        HELPER[] = x -> rand() + x
        @eval (x -> rand() - x)(1)
        """
    result = run_julia(`-e $program`; limit = 60)
    @test !result.timed_out && contains(result.output, "Julia cannot compile inside a compilation")
end
