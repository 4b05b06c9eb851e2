# What `using RustLowering` adds to the start of Julia.

include("support.jl")

const STARTS = ["nothing", "using RustLowering"]

function resident_megabytes(code::String)::Float64
    status = read(child_julia(`-e "$code; write(stdout, read(\"/proc/self/status\"))"`), String)
    return parse(Int, match(r"VmHWM:\s*(\d+) kB", status)[1]) * 1024 / 1.0e6
end

let
    bare, loaded = best_times((() -> run(child_julia(`-e $code`)) for code in STARTS)...)
    print_ratios("Loading", [("start Julia and exit", bare, loaded, 1.25)])

    samples = interleaved((() -> resident_megabytes(code) for code in STARTS)...; rounds = 5)
    bare, loaded = median.(samples)
    sizes = [@sprintf("%.1f MB", size) for size in (bare, loaded, loaded - bare)]
    verdict = loaded - bare <= 20 ? "20 MB, met" : "20 MB, missed"
    header = ("case", "baseline", "RustLowering", "added", "target")
    print_table("Memory after loading", header, [["peak resident size"; sizes; verdict]])
end
