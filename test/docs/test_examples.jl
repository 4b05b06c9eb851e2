# Every Julia example of the README and the docs. examples.jl says how to mark one.

include("examples.jl")

run_page(page) = run_julia(`$(joinpath(@__DIR__, "run_page.jl")) $page`; limit = 120)

function pages()
    found = [joinpath(Support.PACKAGE, "README.md")]
    for (folder, _, names) in walkdir(joinpath(Support.PACKAGE, "docs"))
        append!(found, joinpath.(folder, filter(endswith(".md"), names)))
    end
    return found
end

const CHECKSUM = run_julia(`$WORKLOAD 1`).output

@testset "$(relpath(page, Support.PACKAGE))" for page in pages()
    examples = examples_of(page)
    @test length(examples) == count(r"^ *```+ *(julia|jl)"m, read(page, String))
    @test filter(!parses, examples) == []
    all(example -> example.is_fragment, examples) && continue
    result = run_page(page)
    result.ok || print(result.output)
    @test result.ok
    checksum = match(r"^checksum (.*)"ms, result.output)
    @test checksum === nothing || checksum[1] == CHECKSUM
end

@testset "a wrong example is noticed" begin
    page = joinpath(mktempdir(), "page.md")
    write(
        page,
        """
        ```julia fragment
        unknown(
        ```
        1. ```text``` is no example, and nor is output:
           ```julia-repl
           julia> half(x) =
                      x ÷ 2;
           not code

           julia> half(:a)    # throws a MethodError
           julia> half(4)     # throws a DivideError
           ```
        """,
    )
    @test parses.(examples_of(page)) == [false, true]
    result = run_page(page)
    @test !result.ok && contains(result.output, r"page.md:11 .*should throw a DivideError")
end
