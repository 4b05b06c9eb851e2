# The time to compile ordinary code, in a stock Julia and with RustLowering loaded.
#
# A whole run takes seconds, over which a machine's speed drifts by more than the difference that we
# are after. So the Julias stay up side by side, and take turns to compile the same small pieces.

include("support.jl")

const ELEMENT_TYPES = 6

# Compiles one more piece for each line that it reads, and answers with its processor time. At the
# end it answers with the number of modules that went through LLVM.
const SERVER = """
include(popfirst!(ARGS))
log = open(tempname(), "w+")
@ccall jl_dump_llvm_opt(log.handle::Ptr{Cvoid})::Cvoid
for T in TYPES[1:$ELEMENT_TYPES], job in JOBS
    readline()
    started = @ccall clock()::Clong
    result(job, T)
    println(((@ccall clock()::Clong) - started) / 1e6)
    flush(stdout)
end
@ccall jl_dump_llvm_opt(C_NULL::Ptr{Cvoid})::Cvoid
println("modules ", count("time_ns", read(seekstart(log), String)))
"""

function server(prelude::String; autocancel::Bool = false)::Base.Process
    env = ["RUSTLOWERING_AUTOCANCEL" => string(Int(autocancel))]
    process = open(child_julia(`-t1,0 -e "$prelude; $SERVER" $WORKLOAD 0`; env), "r+")
    readline(process)
    return process
end

function next_piece(process::Base.Process)::Float64
    println(process)
    return parse(Float64, readline(process))
end

let
    loaded = "using RustLowering"
    checked = "$loaded; RustLowering.disable!(\"rust-bounds-checks\")"
    servers = [
        server("nothing"),
        server(loaded),
        server(loaded; autocancel = true),
        server(checked),
    ]
    # Five jobs for each type, of which the first warms up.
    pieces = interleaved((() -> next_piece(s) for s in servers)...; rounds = 5ELEMENT_TYPES - 1)
    stock, ours, automatic, without = sum.(pieces)
    modules = last(split(readline(servers[1])))
    foreach(process -> success(process) || error("a Julia failed"), servers)
    rows = [("loaded", stock, ours, 1.1), ("with automatic cancellation", stock, automatic, 1.1)]
    push!(rows, ("rust-bounds-checks on, against off", without, ours, 1.05))
    print_ratios("Compile time, $modules modules", rows)
end
