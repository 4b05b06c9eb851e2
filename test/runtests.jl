# Runs every `test_*.jl` file under this folder, or those whose path contains one of the arguments.

using RustLowering
using Test

include("support/Support.jl")

function test_files(patterns)
    files = String[]
    for (folder, _, names) in walkdir(@__DIR__), name in names
        startswith(name, "test_") && endswith(name, ".jl") || continue
        push!(files, relpath(joinpath(folder, name), @__DIR__))
    end
    return sort!(filter(file -> isempty(patterns) || any(occursin(file), patterns), files))
end

RustLowering.verify!(true)

@testset "RustLowering" verbose = true begin
    @testset "$file" for file in test_files(ARGS)
        # A module each, so that files cannot see one another's definitions.
        scope = Module(Symbol(file))
        Core.eval(scope, :(using RustLowering, Test, Main.Support))
        Core.eval(scope, :(include(path) = Base.include($scope, path)))
        Base.include(scope, joinpath(@__DIR__, file))
    end
end
