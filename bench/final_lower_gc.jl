# rust-final-lower-gc against FinalLowerGC, each in the JIT, on the same workload.

include("support.jl")

function time_in(pass::String, switch::String)::Function
    code = "using RustLowering; RustLowering.$switch(\"rust-final-lower-gc\"); include(popfirst!(ARGS))"
    return () -> pass_seconds(`-e $code $WORKLOAD 1`)[pass]
end

let
    samples = interleaved(
        time_in("FinalLowerGCPass", "disable!"),
        time_in("rust-final-lower-gc", "enable!");
        rounds = 5,
    )
    print_ratios("Final GC lowering", [("time in the pass", minimum.(samples)..., 1.0)])
end
