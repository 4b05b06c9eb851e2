# `make dist`: the files of a release. Its argument is the URL of the folder that will serve them.
module Dist

include("steps.jl")

using SHA: sha256
using TOML: TOML
using Tar: Tar
using .Steps: LABEL, LIBRARY, PACKAGE, fail, library_name, progress

const RELEASE = TOML.parsefile(joinpath(PACKAGE, "Project.toml"))["version"]
const TRIPLET = "x86_64-linux-gnu"

const CONTENTS = split(
    """
    Project.toml README.md LICENSE Cargo.toml Cargo.lock Makefile bench docs examples ext include julia
    src test deps/build.jl deps/build.rs deps/dist.jl deps/layout.c deps/shim deps/steps.jl
    deps/toolchain.sh""",
)

# Compiles against the oldest glibc that Julia runs on, and with no path of this machine.
function portable_library()::String
    Steps.check_julia()
    Sys.ARCH === :x86_64 || fail("a release is made on x86-64.")
    gxx = Steps.toolchain("portable-c++", Steps.LASTING_TOOLCHAIN)
    isempty(gxx) && fail("cannot make a release without compilers for glibc 2.17.")
    gcc = chopsuffix(gxx, "g++") * "gcc"
    target = abspath(get(ENV, "CARGO_TARGET_DIR", joinpath(PACKAGE, "target")), "portable")
    Steps.find_cargo()
    renamed = [
        PACKAGE => "rustlowering",
        target => "target",
        get(ENV, "CARGO_HOME", joinpath(homedir(), ".cargo")) => "cargo",
        readchomp(`rustc --print sysroot`) => "rust",
    ]
    flags = ["--remap-path-prefix=$from=$to" for (from, to) in renamed]
    # conda-forge's own specs for gcc add its folder to the library's search path.
    specs = joinpath(mkpath(target), "specs")
    write(specs, read(`$gcc -dumpspecs`))
    push!(flags, "-Clink-arg=-specs=$specs")
    return Steps.compile(
        target,
        Steps.LASTING_TOOLCHAIN,
        "CC" => gcc,
        "CXX" => gxx,
        # An assertion in one of Julia's headers holds that file's path.
        "CFLAGS" => "-DNDEBUG",
        "CXXFLAGS" => "-DNDEBUG",
        "CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER" => gcc,
        "CARGO_PROFILE_RELEASE_STRIP" => "symbols",
        "CARGO_ENCODED_RUSTFLAGS" => join(flags, '\x1f'),
    )
end

function compress(archive::String, parent::String, name::String)::String
    run(
        `tar --create --gzip --sort=name --owner=0 --group=0 --numeric-owner --file=$archive -C $parent $name`,
    )
    return archive
end

# The package with `library` in it. It is a git repository too, because `Pkg.add` takes nothing else.
function write_package(destination::String, library::String)::String
    name = "RustLowering-$RELEASE"
    return mktempdir() do parent
        top = joinpath(parent, name)
        products = mkpath(joinpath(top, "deps", "usr"))
        foreach(entry -> cp(joinpath(PACKAGE, entry), joinpath(top, entry)), CONTENTS)
        cp(library, joinpath(products, LIBRARY))
        write(joinpath(products, LABEL), library_name(), '\n')
        git = addenv(
            `git -C $top -c user.name=RustLowering -c user.email= -c core.logAllRefUpdates=false`,
            "GIT_CONFIG_GLOBAL" => "/dev/null",
        )
        run(`$git init --quiet --template= --initial-branch=main`)
        run(`$git add --all`)
        run(`$git commit --quiet --message "RustLowering $RELEASE"`)
        run(`$git repack -a -d -q`)
        compress(joinpath(destination, "$name.tar.gz"), parent, name)
    end
end

# The library alone, and the Artifacts.toml with which `Pkg.build` finds it under `url`.
function write_artifact(destination::String, library::String, url::String)::String
    name = "librustlowering-$RELEASE-$TRIPLET.tar.gz"
    archive = compress(joinpath(destination, name), dirname(library), LIBRARY)
    entry = Dict(
        "arch" => "x86_64",
        "os" => "linux",
        "libc" => "glibc",
        # So that a failed download leaves the build to compile the library.
        "lazy" => true,
        "git-tree-sha1" => Tar.tree_hash(`gzip --decompress --stdout $archive`),
        "download" => [Dict(
            "url" => "$(rstrip(url, '/'))/$name",
            "sha256" => bytes2hex(open(sha256, archive)),
        )],
    )
    list = joinpath(destination, "Artifacts.toml")
    open(io -> TOML.print(io, Dict(library_name() => [entry]); sorted = true), list, "w")
    return list
end

function release(url::String)::Nothing
    isempty(url) || contains(url, "://") || fail("RELEASE_URL is '$url', which is no URL.")
    library, destination = portable_library(), mkpath(joinpath(PACKAGE, "dist"))
    progress("[3/3] wrote $(write_package(destination, library))")
    isempty(url) || progress("wrote $(write_artifact(destination, library, url)) and its archive")
    return nothing
end

abspath(PROGRAM_FILE) == (@__FILE__) && Steps.exit_on_failure(() -> release(get(ARGS, 1, "")))

end
