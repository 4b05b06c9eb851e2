# `make demo`: runs two of the examples, each in a Julia of its own.

const JULIA = `$(Base.julia_cmd()) --startup-file=no --project=$(dirname(@__DIR__))`

function show_example(title::String, name::String)::String
    path = joinpath(@__DIR__, name)
    printstyled("\n", title, " (examples/", name, ")\n\n"; bold = true)
    foreach(line -> println("    ", line), eachline(path))
    println()
    return path
end

function show_result(label::String, arguments::Cmd)::Nothing
    println(rpad(label, 20), readchomp(`$JULIA $arguments`))
    return nothing
end

run(`$JULIA -e "using RustLowering; RustLowering.status()"`)

let names = ("sieve", "top_level_loop", "huge_sort", "swallows_errors")
    printstyled(
        "\nUnmodified programs, each under a limit of 2 s (examples/grader.jl)\n\n";
        bold = true,
    )
    files = [joinpath(@__DIR__, "submissions", "$name.jl") for name in names]
    run(`$JULIA $(joinpath(@__DIR__, "grader.jl")) 2 $files`)
end

let path = show_example("A miscompilation goes away", "shared_exception.jl")
    show_result("stock Julia:", `$path`)
    show_result("with RustLowering:", `-e "using RustLowering; include(ARGS[1])" $path`)
end
