# Building the library without Julia, and running it in LLVM's `opt`.

const ROOT = pkgdir(RustLowering)

# Some inputs crash LLVM's own passes, and a symbolised trace takes seconds.
ENV["LLVM_DISABLE_SYMBOLIZATION"] = "1"

# Returns the plug-in's path. The example of a pass in its own crate is built beside it.
function build_plugin(llvm_config)
    command = `make --silent --no-print-directory -C $ROOT plugin PROFILE=quick LLVM_CONFIG=$llvm_config`
    return readchomp(addenv(command, "CARGO_TERM_QUIET" => "true", "JLRS_JULIA_DIR" => nothing))
end

# The `opt` of an LLVM with the plug-in loaded.
function plugin_opt(llvm_config, plugin)
    opt = joinpath(readchomp(`$llvm_config --bindir`), "opt")
    return `$opt -load-pass-plugin=$plugin -S`
end

# Some inputs make LLVM's own passes loop for ever, so each run has a time limit.
function run_opt(opt::Cmd, passes, ir)
    output, errors = IOBuffer(), IOBuffer()
    process = run(pipeline(
        ignorestatus(`timeout 30 $opt -passes=$passes`);
        stdin = IOBuffer(ir),
        stdout = output,
        stderr = errors,
    ))
    exitcode = process.termsignal == 0 ? process.exitcode : 128 + process.termsignal
    return (; exitcode, output = String(take!(output)), errors = String(take!(errors)))
end

pass_names(passes) = [m.match for m in eachmatch(r"[\w-]+", replace(passes, r"<[^>]*>" => ""))]

# Each `(path, pipeline)` of the IR tests in which no pass of Julia's takes part.
function ir_tests()
    tests = Tuple{String, String}[]
    for (folder, _, names) in walkdir(joinpath(ROOT, "test")), name in filter(
            endswith(".ll"),
            names,
        )
        path = joinpath(folder, name)
        for m in eachmatch(r"^; PASSES: (.+)$"m, read(path, String))
            any(word -> isuppercase(word[1]) || word == "julia", pass_names(m[1])) ||
                push!(tests, (path, m[1]))
        end
    end
    return tests
end

# A module from its first line of code on, without the names of its source.
without_heading(ir) = replace(ir, r"^(; ModuleID|source_filename|target datalayout).*\n"m => "")

function test_every_pass_runs(opt)
    ir = read(joinpath(ROOT, "test", "custom", "host.ll"), String)
    lowered = run_opt(opt, "rust-cancellation", ir).output
    @testset "$name" for name in keys(RustLowering.stats())
        result = run_opt(
            `$opt -debug-pass-manager`,
            name,
            name == "rust-check-regions" ? lowered : ir,
        )
        @test result.exitcode == 0
        @test contains(result.errors, "Running pass: $name on")
    end
end

function test_failures(opt)
    result = run_opt(opt, "rust-licm<fast>", "")
    @test result.exitcode == 1 && count("rust-licm: unknown parameter 'fast'", result.errors) == 1
    result = run_opt(
        opt,
        "rust-rewrite-statepoints",
        "define void @f() gc \"unheard-of\" {\n ret void\n}",
    )
    @test result.exitcode == 1 &&
        contains(result.errors, r"error: rust-rewrite-statepoints .*unheard-of")
end

# Outside Julia there are no size classes to ask for, so the runtime is left to choose.
function test_allocation(opt)
    ir = """
        declare ptr @julia.get_pgcstack()
        declare ptr addrspace(10) @julia.gc_alloc_bytes(ptr, i64, i64)
        define ptr addrspace(10) @f(ptr %ptls) {
          %pgcstack = call ptr @julia.get_pgcstack()
          %object = call ptr addrspace(10) @julia.gc_alloc_bytes(ptr %ptls, i64 8, i64 4096)
          ret ptr addrspace(10) %object
        }
        """
    @test contains(
        run_opt(opt, "rust-final-lower-gc", ir).output,
        "@ijl_gc_alloc_typed(ptr %ptls, i64 8, i64 4096)",
    )
end
