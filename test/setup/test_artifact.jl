# The build takes the library as an artifact, from a local file, where there is no compiler.

include("copies.jl")
include("../../deps/dist.jl")

const ROOT = mktempdir()
const RELEASE = mkpath(joinpath(ROOT, "release"))
const LIST = Dist.write_artifact(RELEASE, RustLowering.library_path(), "file://$RELEASE/")
const SOURCES = ["Cargo.toml", "Cargo.lock", "src", "deps/shim"]
const SCRIPTS = "deps/" .* ["build.jl", "build.rs", "layout.c", "steps.jl", "toolchain.sh"]

# `change` gets the copy of the package before it is built.
function build(change, name)
    package = copy_package(joinpath(ROOT, name), [SOURCES; SCRIPTS])
    cp(LIST, joinpath(package, "Artifacts.toml"))
    change(package)
    env = [offline_in(joinpath(ROOT, "depot of $name")); "PATH" => ""]
    return run_julia(`$package/deps/build.jl`; env), library_of(package)
end

@testset "it is taken by its hash" begin
    result, library = build(identity, "intact")
    @test result.ok && contains(result.output, "installed the prebuilt library")
    @test read(library) == read(RustLowering.library_path())
end

@testset "for edited sources the build falls back on compiling" begin
    result, library = build(package -> write("$package/src/lib.rs", "// edited"), "edited")
    @test contains(result.output, r"no prebuilt library for these sources.*found no cargo"s)
    @test !result.ok && !ispath(library)
end

@testset "so it does for a file with another hash" begin
    write(only(filter(endswith(".tar.gz"), readdir(RELEASE; join = true))), "damaged")
    result, library = build(identity, "damaged")
    @test contains(result.output, r"no prebuilt library.*found no cargo"s)
    @test !result.ok && !ispath(library)
end
