using RustLowering: LoweringError

include("c_passes.jl")

plain(x, options...) = sprint(show, MIME("text/plain"), x; context = IOContext(devnull, options...))

mixed(x; by = MAGIC) = x ⊻ MAGIC + by

function total(v)
    s = 0.0
    for x in v
        s += x
    end
    return s
end

function scale!(v, a)
    @inbounds @simd for i in eachindex(v)
        v[i] *= a
    end
end
const SCALE_LINES = ((@__LINE__) - 4):((@__LINE__) - 2)

@testset "pipeline()" begin
    passes = RustLowering.pipeline(; level = 2)
    state(name) = unique(entry.state for entry in passes if entry.name == name)
    @test state("FinalLowerGC") == [:removed] && state("rust-final-lower-gc") == [:added]
    @test state("gvn") == state("LateLowerGCFrame") == state("AfterVectorization") == [:kept]
    text = plain(passes)
    @test startswith(text, "Julia's JIT pipeline at -O2 (")
    @test contains(text, "\n-   FinalLowerGC\n+   rust-final-lower-gc\n")
    @test contains(text, "\n    loop-mssa\n      BeforeLICM\n      licm\n")
    @test !contains(text, '\e') && contains(plain(passes, :color => true), "\e[32m+ ")
    @test !contains(repr(passes), '\n')
    names(; options...) = [entry.name for entry in RustLowering.pipeline(; options...)]
    @test "gvn" ∉ names(; level = 0)
    @test "JuliaMultiVersioning" in setdiff(names(; image = true), names())
    @test_throws ArgumentError RustLowering.pipeline(; level = 4)
end

@testset "@pass_profile" begin
    fresh = @eval v -> (
        s = 0;
        for x in v
            s += x * x
        end;
        s
    )
    profile = @pass_profile fresh([1, 2, 3])
    @test profile.value == 14
    totals = Dict(profile.passes)
    # What ran is what pipeline() says runs.
    listed = [e.name for e in RustLowering.pipeline() if e.kind === :pass && e.state !== :removed]
    @test issetequal(keys(totals), listed)
    @test totals["gvn"].runs >= 2 && totals["gvn"].seconds > 0
    @test totals["rust-final-lower-gc"].runs == totals["LateLowerGCFrame"].runs
    @test 0 < totals["instcombine"].changed <= totals["instcombine"].runs
    @test issorted([stats.seconds for (_, stats) in profile.passes]; rev = true)
    @test contains(plain(profile), r"^pass +ms +share +runs +changed\n.*\ntotal +\d+\.\d{3}$"s)
    short = plain(profile, :limit => true, :displaysize => (24, 80))
    @test count('\n', short) < 24 &&
        contains(short, "rust-final-lower-gc") &&
        contains(short, " more")

    idle = () -> 1
    RustLowering.pass_profile(idle)
    @test plain(RustLowering.pass_profile(idle)) == "No pass ran: nothing was compiled"
    @test_throws "mine" @pass_profile error("mine")
    outer = @pass_profile @pass_profile fetch(Threads.@spawn magic_now())
    @test Dict(outer.passes)["gvn"].runs >= Dict(outer.value.passes)["gvn"].runs > 0
end

@testset "@pass_diff" begin
    with_pass("p", c_pass(:rewrite_function); after = "AfterVectorization", data = cell(7)) do
        diff = @pass_diff "p" xor(1, 2)
        @test plain(diff) == "p changed nothing in 1 run"
        for diff in (
                @pass_diff("p", mixed(1)),
                @pass_diff("p", mixed(1; by = 2)),
                @pass_diff("p", mixed(1, by = 2)),
            )
            lines = split(only(diff.changes).hunks, '\n')
            removed, added = filter(startswith('-'), lines), filter(startswith('+'), lines)
            @test !isempty(removed) && all(contains(string(MAGIC)), removed)
            @test added == replace.(removed, r"^-" => "+", string(MAGIC) => "7")
            @test !any(contains("!dbg"), lines)
        end
        @test contains(plain(@pass_diff "p" raw = true mixed(1)), "!dbg")
        @test contains(plain(@pass_diff("p", mixed(1)), :color => true), r"\e\[31m- .*\e\[32m\+ "s)
        RustLowering.disable!("p")
        @test_throws "switched off" @pass_diff "p" mixed(1)
    end
    @test contains(
        plain(@pass_diff "loop-vectorize" scale!([1.0], 2.0)),
        r"^\+.* fmul <\d+ x double>"m,
    )
    @test contains(plain(@pass_diff "rust-final-lower-gc" Ref(1.0)), r"^-.*julia\.gc_alloc_bytes"m)
    @test contains(plain(@pass_diff "LowerPTLSPass" Ref(1.0)), "the module")
    @test (@pass_diff "loop-deletion" total([1.0])).runs > 0
    @test plain(@pass_diff "licm" mixed(1)) == "licm did not run on this code"
    @test_throws "'rust-final-lower-gc' replaces it" @pass_diff "FinalLowerGC" mixed(1)
    @test_throws "Near matches: gvn" @pass_diff "gvnn" mixed(1)
    @test_throws "needs a function call" @macroexpand @pass_diff "gvn" 1
    @test_throws ErrorException @pass_diff "gvn" mixed(1, 2, 3)
end

@testset "@pass_remarks" begin
    remarks = @pass_remarks "loop-vectorize" scale!([1.0], 2.0)
    vectorised = only(filter(remark -> remark.kind === :passed, remarks))
    @test vectorised.pass == "loop-vectorize" && contains(vectorised.message, "vectorized loop")
    outermost = last(vectorised.frames)
    @test (outermost.func, string(outermost.file)) == (:scale!, @__FILE__)
    @test outermost.line in SCALE_LINES
    @test contains(plain(remarks), r"passed loop-vectorize: .*\n  @ .*test_inspection.jl:\d+"s)
    everything = @pass_remarks total([1.0])
    @test any(remark -> remark.pass == "loop-vectorize" && remark.kind !== :passed, everything)
    @test length(unique(remark.pass for remark in everything)) > 1
    @test plain(@pass_remarks "licm" mixed(1)) == "0 remarks"
end

mutable struct Box
    value::Int
end

@noinline keep(box) = (global KEPT = box; nothing)

function boxes(n)
    for i in 1:n
        keep(Box(i))
        keep(Box(-i))
    end
end
const BOX_LINES = [(@__LINE__) - 4, (@__LINE__) - 3]

@testset "rust-licm's remarks have the line of each allocation" begin
    remarks = @pass_remarks "rust-licm" boxes(3)
    @test all(remark -> remark.kind !== :passed && remark.frames[1].func === :Box, remarks)
    @test sort(unique(last(remark.frames).line for remark in remarks)) == BOX_LINES
end
