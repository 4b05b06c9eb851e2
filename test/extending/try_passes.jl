# `try_passes.jl PLACE FIRST` is the process that every_pass.jl expects to lose.

using RustLowering
using RustLowering: LoweringError

const SECONDS_A_STRING = 30

# A line of `rlopt -print-passes` as the pass by itself, and with each of its parameters.
function spellings(line::AbstractString)::Vector{String}
    name, parameters = match(r"^([^<]+)(?:<(.*)>)?", first(split(line))).captures
    choices = split(replace(something(parameters, ""), r"=[A-Z]\b" => "=2"), ';'; keepempty = false)
    return [name; "$name<" .* choices .* ">"]
end

function pipeline_strings()::Vector{String}
    strings, heading = String[], ""
    for line in split(sprint(RustLowering.print_passes), '\n'; keepempty = false)
        startswith(line, ' ') || (heading = line; continue)
        # These start a viewer.
        contains(line, "view") && continue
        for pass in spellings(line)
            if contains(heading, "analyses")
                push!(strings, "require<$pass>")
            elseif startswith(heading, "Loop")
                push!(strings, "loop($pass)", "loop-mssa($pass,licm)")
            else
                push!(strings, pass)
            end
        end
    end
    for kind in ("default", "thinlto-pre-link", "thinlto", "lto-pre-link", "lto", "fatlto-pre-link")
        append!(strings, "$kind<" .* ["O0", "O3"] .* ">")
    end
    return unique(strings)
end

const MODULES = [
    read(joinpath(dirname(@__DIR__), file), String)
    for file in (
        "coroutines/generator.ll",
        "licm/ir/preserves.ll",
        "statepoints/ir/invokes.ll",
        "statepoints/clang/containers.ll",
    )
]

function unless_refused(work::Function)::Bool
    try
        work()
        return true
    catch exception
        exception isa LoweringError || rethrow()
        return false
    end
end

@noinline checked(cell::Ref{Any}, i::Int)::Int = i == 3 ? error("three") : cell[]

# Loops, an allocation, a barrier, a handler, a call to C and a collection.
function compiles_correctly()::Bool
    f = @eval function (numbers, kept)
        total = 0
        for i in eachindex(numbers)
            numbers[i] += i
        end
        for i in eachindex(numbers)
            cell = kept[] = Ref{Any}(@inbounds numbers[i])
            try
                total += checked(cell, i)
            catch
                GC.gc(false)
                total += @ccall labs((-i)::Clong)::Clong
            end
        end
        return total
    end
    return invokelatest(f, fill(1000, 100), Ref{Any}()) == 104_050
end

function try_string(text::String, place::String)::Nothing
    if place == "opt"
        foreach(ir -> unless_refused(() -> RustLowering.opt(ir, text)), MODULES)
    elseif unless_refused(() -> RustLowering.register_pass("tried", text; after = place))
        is_correct = compiles_correctly()
        RustLowering.unregister_pass("tried")
        is_correct || error("the result is wrong")
    end
    return nothing
end

let (place, first) = ARGS
    # Some passes write files.
    cd(mktempdir())
    compiles_correctly() || error("the result is wrong with no pass")
    precompile(RustLowering.unregister_pass, (String,))
    for (number, text) in Iterators.drop(enumerate(pipeline_strings()), parse(Int, first) - 1)
        print(stderr, "\ntrying $number $text\n")
        flush(stderr)
        @ccall alarm(SECONDS_A_STRING::Cuint)::Cuint
        try_string(text, place)
    end
end
