# Runs a list program and a tree program under a collector that moves every object at every
# safepoint: once as rust-rewrite-statepoints leaves them, and once with the relocations left out.
#
#     sh deps/toolchain.sh run julia --project examples/copying_collector/run.jl

using RustLowering

include("harness.jl")

for (name, answer) in ANSWERS
    ir = read(joinpath(@__DIR__, name), String)
    print("\n$name should print $answer, and has ")
    show(stdout, MIME"text/plain"(), RustLowering.statepoints(RustLowering.opt(ir, REWRITTEN)))
    println()
    for (label, passes) in ["relocated" => REWRITTEN, "not relocated" => UNRELOCATED]
        (; output, log) = run_with_collector(RustLowering.opt(ir, passes))
        println(rpad("$label:", 15), isempty(output) ? "no answer" : chomp(output), " ($log)")
    end
end
