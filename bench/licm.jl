# What the loop passes cost the compiler.

using RustLowering

include("support.jl")

const REPEATS = 1500

# Either pass takes far less time than parsing does, so it runs many times on each loop, and the time
# with a pass that does nothing is taken off.
function against_the_cpp_pass()::Tuple
    modules = captured_ir("JuliaLICM", `$WORKLOAD 1`)
    total(pass) = "function(loop-mssa(repeat<$REPEATS>($pass)))"
    pipelines = total.(["no-op-loop", "JuliaLICM", "rust-licm"])
    idle, cpp, rust = sum(modules) do ir
        best_times((() -> RustLowering.opt(ir, pipeline) for pipeline in pipelines)...; rounds = 3)
    end
    return (
        "rust-licm on $(length(modules)) modules",
        (cpp - idle) / REPEATS,
        (rust - idle) / REPEATS,
        1.0,
    )
end

function compile_time()::Tuple
    script = """
    using RustLowering
    foreach(RustLowering.disable!, ARGS)
    empty!(ARGS)
    Base.cumulative_compile_timing(true)
    redirect_stdout(devnull) do
        push!(ARGS, "1")
        include($(repr(WORKLOAD)))
    end
    programs = Module()
    Base.include(programs, $(repr(joinpath(@__DIR__, "loops", "programs.jl"))))
    foreach(program -> precompile(program, ()), programs.PROGRAMS)
    print(Base.cumulative_compile_time_ns()[1] / 1e9)
    """
    measure(disabled) = () -> only(child_numbers(`-e $script $disabled`))
    off = ["rust-licm", "rust-loop-barriers", "rust-alloc-reuse"]
    without, with = minimum.(interleaved(measure(off), measure(String[]); rounds = 3))
    return ("all compilation, with the three loop passes off and on", without, with, 1.03)
end

print_ratios("Cost of the loop passes", [against_the_cpp_pass(), compile_time()])
