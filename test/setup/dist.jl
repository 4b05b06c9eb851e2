# `make test-dist`: tries the archive that `make dist` wrote, in this Julia and in those that are named.

using RustLowering, Test
include("../support/Support.jl")
using .Support
include("copies.jl")

const NAME = "RustLowering-$(pkgversion(RustLowering))"
const ROOT = mktempdir()

function unpack(folder)
    run(`tar -xzf $(joinpath(Support.PACKAGE, "dist", "$NAME.tar.gz")) -C $(mkpath(folder))`)
    return only(readdir(folder; join = true))
end

function test_library(library)
    readelf(option) = read(`$(llvm_tool("llvm-readelf")) $option $library`, String)
    @test !contains(readelf("--sections"), r"\.symtab|\.debug_")
    @test !contains(readelf("--dynamic"), r"RPATH|RUNPATH")
    # The oldest that Julia's official binaries run on.
    versions = eachmatch(r"GLIBC_([\d.]+)", readelf("--version-info"))
    @test maximum(found -> VersionNumber(found[1]), versions) <= v"2.17"
    contents = read(library, String)
    places = [Support.PACKAGE, homedir(), dirname(Sys.BINDIR), dirname(dirname(ENV["LLVM_CONFIG"]))]
    @test filter(place -> contains(contents, "$place/"), [places; realpath.(places)]) == []
end

# As a new user: with an empty depot, nothing on PATH and no variable of the build's.
function test_installation(julia, verb)
    home = mktempdir(ROOT)
    package = unpack(joinpath(home, "my downloads"))
    env = [offline_in(empty_depot(joinpath(home, "depot"))); "HOME" => home; "PATH" => ""]
    function passes(code)
        command = `$julia --startup-file=no --project=$home/project -e $code $package`
        return success(pipeline(setenv(command, env); stdout, stderr))
    end
    @time "Pkg.$verb and the first load" @test passes(
        "using Pkg; Pkg.$verb(path = ARGS[1]); using RustLowering",
    )
    @test passes("using RustLowering; exit(!RustLowering.selftest())")
end

@testset "the archive" verbose = true begin
    top = unpack(joinpath(ROOT, "contents"))
    @test basename(top) == NAME
    @testset "its library" test_library(library_of(top))
    @testset "Pkg.develop" test_installation(Base.julia_cmd()[1], "develop")
    @testset "Pkg.add in $julia" for julia in [Base.julia_cmd()[1]; ARGS]
        test_installation(julia, "add")
    end
end
