# The library built without Julia: as a plug-in, in a C++ host, and inside someone else's crate.

using Libdl: Libdl

include("plugin.jl")
include("../custom/host.jl")

const PLUGIN = build_plugin(ENV["LLVM_CONFIG"])
const OPT = plugin_opt(ENV["LLVM_CONFIG"], PLUGIN)

@testset "it needs nothing of Julia's" begin
    @test !contains(read(`$(llvm_tool("llvm-nm")) -D --undefined-only $PLUGIN`, String), r" i?jl_")
end

@testset "opt runs every pass" test_every_pass_runs(OPT)
@testset "opt reports failures" test_failures(OPT)
@testset "allocation" test_allocation(OPT)

@testset "opt gives what Julia gives: $(relpath(path, ROOT))" for (path, passes) in ir_tests()
    ir = read(path, String)
    contains(passes, "rust-final-lower-gc") && contains(ir, "gc_alloc_bytes") && continue
    ours, julias = run_opt(OPT, passes, ir).output, RustLowering.opt(ir, passes)
    if passes == "function(rust-alloc-reuse)"
        # It needs our runtime, so here it changes nothing.
        @test without_heading(ours) == without_heading(RustLowering.opt(ir, "verify"))
    elseif contains(ours, "call void @ijl_gc_safepoint") && !contains(ir, "@ijl_gc_safepoint")
        # Without Julia's headers, a safepoint that a pass adds is a call and not a load.
        @test count("call void @ijl_gc_safepoint", ours) +
            count("call void @julia.safepoint", ours) ==
            count("call void @julia.safepoint", julias)
    else
        @test without_heading(ours) == without_heading(julias)
    end
end

@testset "a C++ host" test_host(ENV["LLVM_CONFIG"], PLUGIN)

@testset "examples/count-allocations in the JIT" begin
    library = RustLowering.load_passes(joinpath(dirname(PLUGIN), "libcount_allocations.so"))
    counter = Ptr{UInt64}(Libdl.dlsym(library, :ALLOCATIONS_IN_LOOPS))
    fill_refs! = @eval function (refs)
        outside = Ref(0)
        for i in eachindex(refs)
            refs[i] = Ref(i)
        end
        return outside
    end
    refs = Vector{Any}(undef, 37)
    invokelatest(fill_refs!, refs)
    RustLowering.disable!("count-allocations")
    counted(f, argument) = (
        before = unsafe_load(counter);
        invokelatest(f, argument);
        unsafe_load(counter) - before
    )
    counted(fill_refs!, refs)
    @test counted(fill_refs!, refs) == 37
    @test refs[end][] == 37
    @test RustLowering.stats()["count-allocations"].changed >= 1
end
