# Compiles a module with `llc`, links it to the collector and runs it.

const REWRITTEN = "rust-rewrite-statepoints"
# LLVM's pass gives each use of a gc.relocate the pointer from before the statepoint.
const UNRELOCATED = "rust-rewrite-statepoints,function(strip-gc-relocates)"

"What each program should print."
const ANSWERS = ["list.ll" => sum(i * (201 - i) for i in 1:200), "tree.ll" => sum(abs2, 1:210)]

"""
    run_with_collector(ir; sources = [], arguments = []) -> (; ok, output, log)

Run the module's `@program`. `sources` are further inputs for the C compiler. A program that has
used 60 seconds of CPU time is stopped.
"""
function run_with_collector(ir::String; sources::Vector = [], arguments::Vector = [])::NamedTuple
    llc = joinpath(readchomp(`$(get(ENV, "LLVM_CONFIG", "llvm-config")) --bindir`), "llc")
    collector = joinpath(@__DIR__, "collector.c")
    return mktempdir() do folder
        object, program = joinpath(folder, "program.o"), joinpath(folder, "program")
        # LLVM keeps the stack map's symbol to the object file.
        exported = ir * "\nmodule asm \".weak __LLVM_StackMaps\"\n"
        compile = `$llc -frame-pointer=all -relocation-model=static -filetype=obj -o $object`
        run(pipeline(compile; stdin = IOBuffer(exported)))
        flags = `-O1 -Wall -fno-omit-frame-pointer -no-pie`
        run(`cc $flags $collector $object $sources -o $program`)

        output, log = IOBuffer(), IOBuffer()
        limited = `sh -c 'ulimit -t 60; ulimit -c 0; exec "$0" "$@"' $program $arguments`
        process = run(pipeline(ignorestatus(limited); stdout = output, stderr = log))
        process.termsignal == 0 || print(log, "ended by signal ", process.termsignal)
        (; ok = success(process), output = String(take!(output)), log = chomp(String(take!(log))))
    end
end
