# `rlopt`, a command line that follows LLVM's `opt`.
module Rlopt

# Its time goes in the library. Compiled, it would be a tenth of the package's image.
Base.Experimental.@compiler_options compile = min optimize = 0 infer = false

using ...Library
using ...Internals: Internals
using ..Passes: load_passes, passes, verify!, versions

const RLOPT_HELP = """
    rlopt: runs LLVM's, Julia's and RustLowering's passes on LLVM IR

    Usage: rlopt [options] [input]

    The input is IR text or bitcode. Without one, or with -, standard input is read.

    Options, each with one dash or two:
      -passes=PIPELINE, -p   The passes to run, as in 'function(loop-mssa(rust-licm)),globaldce'
      -O0 -O1 -O2 -O3 -Os -Oz
                             Run LLVM's default pipeline of that level
      -S                     Write IR text, and not bitcode
      -o FILE                Write to FILE, and not to standard output
      -f                     Write bitcode even to a terminal
      -disable-output        Write nothing
      -verify-each           Verify the IR after each of RustLowering's and the loaded passes
      -load=LIBRARY          Load a library of passes
      -print-passes          List the passes
      -version               Print the version
      -help, -h              Print this text
    """

const RLOPT_VALUED = ("passes", "p", "o", "load")
const RLOPT_LEVELS = ("O0", "O1", "O2", "O3", "Os", "Oz")
const RLOPT_FLAGS = (
    "S",
    "f",
    "disable-output",
    "verify-each",
    "print-passes",
    "version",
    "help",
    "h",
)

struct Invocation
    inputs::Vector{String}
    flags::Set{String}
    values::Dict{String, Vector{String}}
end

usage_error(message::String) = throw(LoweringError("error: $message. Try 'rlopt --help'"))

function parse_invocation(arguments::Vector{String})::Invocation
    invocation = Invocation([], Set(), Dict(option => [] for option in RLOPT_VALUED))
    remaining = Iterators.Stateful(arguments)
    for argument in remaining
        if argument == "--"
            append!(invocation.inputs, remaining)
        elseif argument == "-" || !startswith(argument, '-')
            push!(invocation.inputs, argument)
        else
            option, value... = split(chopprefix(chopprefix(argument, "-"), "-"), '='; limit = 2)
            if option in RLOPT_VALUED
                isempty(value) && isempty(remaining) && usage_error("$argument needs a value")
                given = invocation.values[option == "p" ? "passes" : option]
                push!(given, isempty(value) ? popfirst!(remaining) : only(value))
            elseif option in RLOPT_LEVELS && isempty(value)
                push!(invocation.values["passes"], "default<$option>")
            elseif option in RLOPT_FLAGS && isempty(value)
                push!(invocation.flags, option)
            else
                usage_error("unknown option '$argument'")
            end
        end
    end
    return invocation
end

function at_most_one(values::Vector{String}, what::String, default::String)::String
    length(values) > 1 && usage_error("more than one $what: '$(join(values, "', '"))'")
    return isempty(values) ? default : only(values)
end

function print_passes(io::IO)::Nothing
    println(io, "RustLowering's passes:")
    width = maximum(pass -> textwidth(pass.name), passes(); init = 0)
    for pass in passes()
        println(io, "  ", rpad(pass.name, width + 2), pass.description)
    end
    println(io, "Julia's passes:")
    foreach(name -> println(io, "  ", name), JULIA_PASSES)
    return print(io, @native rl_jl_llvm_passes())
end

const JULIA_PASSES = (
    "julia<level=N>",
    "AllocOpt",
    "CPUFeatures",
    "DemoteFloat16",
    "FinalLowerGC",
    "GCInvariantVerifier",
    "JuliaLICM",
    "JuliaMultiVersioning",
    "LateLowerGCFrame",
    "LowerExcHandlers",
    "LowerPTLSPass",
    "LowerSIMDLoop",
    "PropagateJuliaAddrspaces",
    "RemoveJuliaAddrspaces",
    "RemoveNI",
)

function with_file_errors(work::Function, path::String, action::String)
    try
        return work()
    catch error
        error isa Union{SystemError, Internals.IOError} || rethrow()
        reason = error isa SystemError ? Libc.strerror(error.errnum) : error.msg
        throw(LoweringError("$path: error: cannot $action it: $reason"))
    end
end

function rlopt(
    arguments::Vector{String},
    @nospecialize(input::IO),
    @nospecialize(output::IO),
)::Nothing
    (; inputs, flags, values) = parse_invocation(arguments)
    isdisjoint(flags, ("help", "h")) || return print(output, RLOPT_HELP)
    "version" in flags && return println(output, "rlopt: ", versions())
    for library in values["load"]
        isfile(library) || throw(LoweringError("$library: error: there is no such library"))
        load_passes(library)
    end
    "print-passes" in flags && return print_passes(output)

    source = at_most_one(inputs, "input", "-")
    target = at_most_one(values["o"], "output", "-")
    passes = at_most_one(values["passes"], "pipeline", "")
    as_text, writes = "S" in flags, !("disable-output" in flags)
    if writes && target == "-" && output isa Base.TTY && !as_text && !("f" in flags)
        usage_error("bitcode is not written to a terminal: give -S, -o or -f")
    end
    "verify-each" in flags && verify!(true)

    name = source == "-" ? "<stdin>" : source
    source != "-" && isdir(source) && throw(LoweringError("$name: error: it is a directory"))
    contents = with_file_errors(() -> read(source == "-" ? input : source, String), name, "read")
    result = @native rl_jl_opt_file(name::Bytes, contents::Bytes, passes::Bytes, as_text::Bool)
    # The output is opened only now, so a failure leaves an earlier one, or the input, as it was.
    writes &&
        with_file_errors(target == "-" ? "<stdout>" : target, "write") do
            target == "-" ? (write(output, result); flush(output)) : write(target, result)
        end
    return nothing
end

function main(arguments::Vector{String})::Int
    try
        rlopt(arguments, stdin, stdout)
        return 0
    catch error
        error isa Union{LoweringError, ErrorException} || rethrow()
        println(stderr, "rlopt: ", error.msg)
        return 1
    end
end

end
