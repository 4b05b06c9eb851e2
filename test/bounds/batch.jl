# Usage: batch.jl FIRST LAST
#
# Compiles the program of each seed at -O0 and at -O2, and compares what they do on many inputs. Prints
# each program that differs, and then the line `tally: PROGRAMS DIFFERING CHANGED CALLS THROWING`.

using RustLowering

const INPUTS = 40
const AUTOCANCEL = get(ENV, "RUSTLOWERING_AUTOCANCEL", "0") == "1"

module Inputs
    Base.Experimental.@optlevel 1
    include("inputs.jl")
end

module Generation
    Base.Experimental.@compiler_options optimize = 0 compile = min infer = no
    include("generator.jl")
end

module Reference
    Base.Experimental.@optlevel 0
    using ..Inputs: FIXED, grow!, shrink!
end

module Optimised
    using RustLowering
    using ..Inputs: FIXED, grow!, shrink!
end

changes() = RustLowering.stats()["rust-bounds-checks"].changed

struct Limited
    callee::Function
end

function (limited::Limited)(@nospecialize arguments...)
    list = Any[arguments...]
    return with_timeout(() -> invokelatest(limited.callee, list...), 3600)
end

function compare(seed, io = stdout)
    body, is_cancellable = Generation.program(seed)
    words = Set(word.match for word in eachmatch(r"\w+", body))
    names = filter(in(words), Inputs.PARAMETERS)
    code = "function program$seed($(join(names, ", ")))\n$body\nend"
    reference = include_string(Reference, code)
    is_cancellable && (code = "@cancellable $code")
    optimised = include_string(Optimised, code)
    # Autocancel adds its checks only to code that runs under a token.
    AUTOCANCEL && (optimised = Limited(optimised))
    before, throwing = changes(), 0
    for input in (seed * INPUTS) .+ (1:INPUTS)
        expected = Inputs.outcome(reference, names, input)
        actual = Inputs.outcome(optimised, names, input)
        throwing += first(expected)
        if !isequal(actual, expected)
            println(io, "seed $seed, input $input:\n$code\n-O0: $expected\n-O2: $actual\n")
            flush(io)
            return [1, 1, changes() > before, 0, 0]
        end
    end
    return [1, 0, changes() > before, INPUTS, throwing]
end

if abspath(PROGRAM_FILE) == @__FILE__
    println("tally: ", join(sum(compare, parse(Int, ARGS[1]):parse(Int, ARGS[2])), ' '))
end
