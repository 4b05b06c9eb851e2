# `make test-llvm22`: builds the plug-in for LLVM 22 and tests it in that LLVM's `opt`.
# The arguments are its llvm-config and, optionally, a folder with LLVM's tests under `coroutines`.

using RustLowering, Test

include("../support/Support.jl")
using .Support: llvm_tool

include("../conformance/oracle.jl")
include("plugin.jl")

const CONFIG = ARGS[1]
startswith(readchomp(`$CONFIG --version`), "22.") || error("$CONFIG is not LLVM 22's")
const OPT = plugin_opt(CONFIG, build_plugin(CONFIG))

ll_files(folder) = filter(endswith(".ll"), readdir(folder; join = true))

# The module as LLVM 22 reads it, which orders declarations and numbers metadata in one way.
upgraded(ir) = run_opt(OPT, "verify", ir).output

# `rust-coro-cleanup` and LLVM's pass on a file's coroutines, once they are split. The result is
# `nothing` if LLVM 22 cannot read the file, lacks an intrinsic of it, or its own pass fails on it.
function both_cleanups(path)
    contains(read(path, String), "@llvm.coro.dead") && return nothing
    for preparation in ("coro-early,cgscc(coro-split)", "verify")
        prepared = run_opt(OPT, preparation, read(path, String))
        prepared.exitcode == 0 || continue
        ours, theirs = (
            run_opt(OPT, pass, prepared.output)
            for pass in ("rust-coro-cleanup", "coro-cleanup")
        )
        @test (path, ours.exitcode) == (path, 0)
        return theirs.exitcode == 0 ? (ours.output, theirs.output) : nothing
    end
    return nothing
end

@testset "LLVM 22" verbose = true begin
    @testset "opt runs every pass" test_every_pass_runs(OPT)
    @testset "opt reports failures" test_failures(OPT)
    @testset "allocation" test_allocation(OPT)

    @testset "the IR tests give what they give on LLVM 18" begin
        for (path, passes) in ir_tests()
            ir = read(path, String)
            contains(passes, "rust-final-lower-gc") && contains(ir, "gc_alloc_bytes") && continue
            result = run_opt(OPT, passes, ir)
            if contains(result.errors, "input module is broken")
                println(relpath(path, ROOT), " is not valid IR in LLVM 22")
                continue
            end
            difference = first_difference(
                upgraded(result.output),
                upgraded(RustLowering.opt(ir, passes)),
            )
            @test (path, result.exitcode) == (path, 0)
            if contains(ir, "; LLVM 22 DIFFERS: ")
                @test difference !== nothing
            else
                @test (path, difference) == (path, nothing)
            end
        end
    end

    @testset "rust-coro-cleanup agrees with coro-cleanup" begin
        folders = [joinpath(ROOT, "test", "coroutines", "ir"); joinpath.(ARGS[2:end], "coroutines")]
        for folder in folders
            compared = count(ll_files(folder)) do path
                results = both_cleanups(path)
                results === nothing && return false
                @test (path, first_difference(results...)) == (path, nothing)
                return true
            end
            println("$folder: compared $compared of $(length(ll_files(folder))) files")
            @test compared > 0
        end
    end
end
