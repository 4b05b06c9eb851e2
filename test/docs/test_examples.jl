# Every Julia example of the README and the docs. examples.jl says how to mark one.

include("examples.jl")
include("pages.jl")

run_page(page) = run_julia(`$(joinpath(@__DIR__, "run_page.jl")) $page`)

const CHECKSUM = run_julia(`$WORKLOAD 1`).output

@testset "$(relpath(page, Support.PACKAGE))" for page in pages()
    examples = examples_of(page)
    @test length(examples) == count(r"^ *```+ *(julia|jl)"m, read(page, String))
    @test filter(!parses, examples) == []
    @test filter(installs_packages, examples) == []
    (any(installs_packages, examples) || all(example -> example.is_fragment, examples)) && continue
    result = run_page(page)
    result.ok || println(result.output, result.timed_out ? "(timed out)" : "")
    @test result.ok
    checksum = match(r"^checksum (.*)"ms, result.output)
    @test checksum === nothing || checksum[1] == CHECKSUM
end

blocks(language, page) = [
    m[1]
    for m in eachmatch(Regex("^```$language\n(.*?)^```", "ms"), read(page, String))
]

@testset "the C example of extending.md runs" begin
    folder = mktempdir()
    source, library = joinpath(folder, "size.c"), joinpath(folder, "size.so")
    write(source, only(blocks("c", joinpath(Support.PACKAGE, "docs", "extending.md"))))
    includes = (
        joinpath(Support.PACKAGE, "include"),
        readchomp(`$(ENV["LLVM_CONFIG"]) --includedir`),
    )
    run(`cc -shared -fPIC -Wall -Werror -I$(collect(includes)) $source -o $library`)
    script = "using RustLowering; RustLowering.load_passes(ARGS[1]); (x -> x + 1)(1)"
    result = run_julia(`-e $script $library`)
    @test result.ok && contains(result.output, r"^julia_.*: 1 blocks$"m)
end

@testset "the Rust examples of $(basename(page)) compile" for page in filter(
        page -> !isempty(blocks("rust", page)),
        pages(),
    )
    built = joinpath(get(ENV, "CARGO_TARGET_DIR", joinpath(Support.PACKAGE, "target")), "release")
    check = `rustc - --edition=2024 --crate-type=lib --emit=metadata --out-dir=$(mktempdir()) -A dead-code
        --extern rustlowering=$built/librustlowering.rlib -L $built/deps`
    for code in blocks("rust", page)
        @test success(pipeline(Cmd(check; dir = Support.PACKAGE); stdin = IOBuffer(code), stderr))
    end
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
    @test installs_packages.([Example(1, "Pkg.add(name)", mark) for mark in (false, true)]) ==
        [true, false]
    result = run_page(page)
    @test !result.ok && contains(result.output, r"page.md:11 .*should throw a DivideError")
end
