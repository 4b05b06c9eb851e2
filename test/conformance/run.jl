# `make conformance CORPUS=DIR`: compares our passes with LLVM's on LLVM's own regression inputs.
# docs/statepoints.md says what DIR holds.

using RustLowering

include("../support/Support.jl")
using .Support: llvm_tool

include("oracle.jl")

const FAILURES = String[]

# Calls `check` with the text of each file. It returns its faults, and may add to the counts.
function check_folder(check, folder)
    paths = isdir(folder) ? filter(endswith(".ll"), readdir(folder; join = true)) : String[]
    if isempty(paths)
        println(stderr, "conformance: there are no .ll files in $folder")
        exit(2)
    end
    agreeing = count(paths) do path
        faults = try
            check(read(path, String))
        catch error
            [sprint(showerror, error)]
        end
        append!(FAILURES, "$path: " .* faults)
        isempty(faults)
    end
    return "$(rpad(basename(folder) * ":", 13))$agreeing of $(length(paths)) files agree"
end

function check_coroutines(folder)
    changed = 0
    verdict = check_folder(folder) do ir
        # A few files are invalid on purpose, and LLVM's splitting ends the process on them. The
        # cleanup is then compared on the coroutines as they are.
        input = @something llvm_opt(ir, "coro-early,cgscc(coro-split)") llvm_opt(ir, "verify")
        before = RustLowering.stats()["rust-coro-cleanup"].changed
        difference = cleanup_difference(input)
        changed += RustLowering.stats()["rust-coro-cleanup"].changed - before
        difference === nothing ? String[] : [difference]
    end
    return println(verdict, "; the cleanup changes $changed")
end

function check_statepoints(folder)
    results = []
    verdict = check_folder(ir -> last(push!(results, compare_rewrite(ir))).faults, folder)
    total(field) = sum(result -> result[field], results; init = 0)
    return println(
        "$verdict; $(total(:statepoints)) statepoints, $(total(:ours)) relocations to LLVM's ",
        "$(total(:theirs)); verify<safepoint-ir> applies to $(total(:is_safe)) files",
    )
end

# The views read whatever verifies, and on the rest either read it or name a fault.
function check_views(folder)
    malformed = 0
    verdict = check_folder(folder) do ir
        try
            RustLowering.statepoints(ir)
        catch error
            is_named = error isa RustLowering.LoweringError && startswith(error.msg, "malformed")
            is_named && llvm_opt(ir, "verify") === nothing || rethrow()
            malformed += 1
        end
        String[]
    end
    return println(verdict, "; the views name a fault in $malformed")
end

if length(ARGS) != 1
    println(stderr, "usage: make conformance CORPUS=DIR")
    exit(2)
end
check_coroutines(joinpath(ARGS[1], "coroutines"))
check_statepoints(joinpath(ARGS[1], "statepoints"))
check_views(joinpath(ARGS[1], "verifier"))
foreach(println, FAILURES)
exit(isempty(FAILURES) ? 0 : 1)
