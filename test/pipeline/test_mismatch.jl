# Where the library cannot work, loading the package says why and leaves Julia as it was.

# Compiles something, and checks that Julia's own pass lowered it and none of ours.
const UNTOUCHED = """
using RustLowering
RustLowering.status()
println(stderr, "compiling")
flush(stderr)
@assert Base.inferencebarrier(x -> [x, x])(21) == [21, 21]
@assert all(pass -> pass.runs == 0, values(RustLowering.stats()))

# A point is then a plain poll.
poll() = @cancel_check
source = CancellationTokenSource()
Base.ScopedValues.with(CANCEL_TOKEN => CancellationToken(source)) do
    poll()
    cancel!(source)
    @assert try poll(); false catch error; error isa CancellationRequest end
end
"""

function test_inactive(reason; prelude = "", options = ``, env = [])
    env = [env; "JULIA_LLVM_ARGS" => "-print-before=FinalLowerGC"]
    result = run_julia(`-O0 $options -e $("$prelude\n$UNTOUCHED")`; env)
    result.ok || println(stderr, last(result.output, 3000))
    @test result.ok
    loading, compiling = split(result.output, "compiling\n"; limit = 2)
    @test occursin("RustLowering is inactive, and Julia is unchanged: " * reason, loading)
    @test occursin("Inactive: " * reason, result.output)
    @test occursin("FinalLowerGCPass", compiling)
end

# Makes the process answer differently when the library asks about it.
function with_preloaded(test, source)
    return mktempdir() do folder
        library = joinpath(folder, "stand_in.so")
        run(pipeline(`cc -shared -fPIC -x c -o $library -`; stdin = IOBuffer(source)))
        test(["LD_PRELOAD" => library])
    end
end

@testset "another Julia" begin
    with_preloaded("const char *jl_ver_string(void) { return \"1.13.0\"; }") do env
        test_inactive("it was built for Julia 1.12, but this is Julia 1.13.0. Run `Pkg"; env)
    end
end

@testset "other layouts" begin
    with_preloaded("char state[65536]; void *jl_get_ptls_states(void) { return state; }") do env
        test_inactive("this Julia does not keep jl_task_t.ptls where its build expects"; env)
    end
end

@testset "another LLVM" begin
    with_preloaded("void LLVMGetVersion(int *a, int *b, int *c) { *a = 19; *b = *c = 1; }") do env
        test_inactive("it was built with the headers of LLVM 18.1, but LLVM 19.1 is running"; env)
    end
end

@testset "no import slot" begin
    other = Base.Libc.Libdl.dlpath("libjulia-internal")
    prelude = "Base.Libc.Libdl.dlpath(::String) = $(repr(other))"
    test_inactive("$other has no import slot"; prelude)
end

@testset "a damaged library" begin
    mktempdir() do folder
        copy = mkpath(joinpath(folder, "RustLowering"))
        for name in ("Project.toml", "julia", "src")
            cp(joinpath(Support.PACKAGE, name), joinpath(copy, name))
        end
        options = `--project=$copy --pkgimages=no`
        env = ["JULIA_DEPOT_PATH" => joinpath(folder, "depot") * ":"]
        write(joinpath(mkpath(joinpath(copy, "deps", "usr")), "librustlowering.so"), "text")
        test_inactive("could not load library"; options, env)
    end
end
