# Pkg.add, Pkg.build, using and Pkg.test, from a git repository into an empty depot.

include("copies.jl")

const SOURCE = Support.PACKAGE
const GENERATED = ("target", "dist", ".git", "usr", "toolchain", "build.log", "Manifest.toml")

function copy_sources(from, to)
    mkpath(to)
    for name in setdiff(readdir(from), GENERATED)
        source, copy = joinpath(from, name), joinpath(to, name)
        isdir(source) ? copy_sources(source, copy) : cp(source, copy)
    end
end

function repository(folder)
    copy_sources(SOURCE, folder)
    git = `git -C $folder -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false`
    run(`$git init --quiet`)
    run(`$git add --all`)
    run(`$git commit --quiet --no-verify --message "The package"`)
    return folder
end

# The crates that we depend on need not be compiled again.
function seeded_target(folder)
    built = joinpath(SOURCE, "target", "release")
    isdir(built) && run(`cp -a $built $(mkpath(folder))`)
    return folder
end

mktempdir() do root
    url = "file://" * repository(joinpath(root, "RustLowering.git"))
    project = mkpath(joinpath(root, "my project"))
    env = [
        offline_in(empty_depot(joinpath(root, "my depot")))...,
        "CARGO_TARGET_DIR" => seeded_target(joinpath(root, "target")),
    ]
    run_code(code, env) = passes_in_child(`--project=$project -e $code`; env, limit = 800)

    @test run_code(
        """
        using Pkg
        Pkg.add(url = $(repr(url)))
        Pkg.build("RustLowering")
        """,
        env,
    )
    installed = only(readdir(joinpath(root, "my depot", "packages", "RustLowering"); join = true))
    @test setdiff(readdir(installed), readdir(joinpath(root, "RustLowering.git"))) == []
    @test files_under(joinpath(installed, "deps", "usr")) == [library_of(installed)]
    @test !ispath(joinpath(installed, "deps", "toolchain"))
    @test run_code(
        """
        using Pkg, RustLowering
        @assert startswith(pkgdir(RustLowering), $(repr(root)))
        twice(x) = [x, x]
        @assert invokelatest(twice, 21) == [21, 21]
        @assert RustLowering.stats()["rust-final-lower-gc"].changed > 0
        foreach(name -> delete!(ENV, name), ["LLVM_CONFIG", "JLRS_JULIA_DIR", "JULIA_LOAD_PATH"])
        Pkg.test("RustLowering"; test_args = ["final_lower_gc/test_reset_sites"])
        """,
        env,
    )
end
