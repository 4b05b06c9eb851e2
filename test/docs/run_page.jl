# `run_page.jl PAGE` runs the examples of a page in order, from the package's folder. If they have
# changed the pipeline, the compile workload then runs under it, and prints its checksum.

using RustLowering

include("examples.jl")

let page = abspath(only(ARGS)), stock = RustLowering.pipeline()
    cd(pkgdir(RustLowering))
    for example in examples_of(page)
        example.is_fragment || run_example(example, page)
    end
    # Outside a limit, as the workload is, autocancel adds nothing.
    RustLowering.autocancel!(false)
    if RustLowering.pipeline() != stock
        print("\nchecksum ")
        ARGS[1] = "1"
        include(joinpath(@__DIR__, "..", "support", "workload.jl"))
    end
end
