# The ways to get the native library into deps/usr. build.jl and dist.jl use them.
module Steps

# Each step runs once, and most installations need only the first.
Base.Experimental.@compiler_options compile = min optimize = 0 infer = false

# Pkg gives a build only the package's own dependencies.
push!(LOAD_PATH, "@stdlib")

using CRC32c: crc32c
using Libdl: Libdl

const PACKAGE = dirname(@__DIR__)
const PRODUCTS = joinpath(@__DIR__, "usr")
const LIBRARY = "librustlowering.so"
const JULIA_DIR = dirname(Sys.BINDIR)

# In a release's package, this file beside the library holds its `library_name`.
const LABEL = "prebuilt"

# A reason for which the build cannot go on, with what to do about it.
struct BuildError <: Exception
    message::String
end

fail(message::String)::Union{} = throw(BuildError(message))

function progress(message::String)::Nothing
    println(stderr, "RustLowering: ", message)
    flush(stderr)
    # Pkg includes this file with its output in a log, where nobody sees it until the end.
    if isempty(PROGRAM_FILE) && !(stderr isa Base.TTY)
        try
            write("/dev/tty", "RustLowering: $message\n")
        catch error
            error isa SystemError || rethrow()
        end
    end
    return nothing
end

function check_julia()::Nothing
    Sys.islinux() || fail("the native library builds on Linux only.")
    v"1.12-" <= VERSION < v"1.13-" || fail("this is Julia $VERSION; use Julia 1.12.")
    for file in ("include/julia/julia.h", "lib/julia/libLLVM-18jl.so")
        isfile(joinpath(JULIA_DIR, file)) ||
            fail(
                "the Julia in $JULIA_DIR has no $file. Use the official binaries or conda-forge's.",
            )
    end
    return nothing
end

# `variable` may hold a program with arguments, as cargo allows.
function check_compiler(variable::String, default::String, language::String)::Nothing
    program = first([split(get(ENV, variable, "")); default])
    isnothing(Sys.which(program)) &&
        fail(
            "found no $language compiler '$program'. Install one (build-essential on Debian and " *
                "Ubuntu, gcc-c++ on Fedora), or name it in $variable.",
        )
    return nothing
end

function find_cargo()::String
    cargo = Sys.which("cargo")
    isnothing(cargo) &&
        fail("found no cargo on PATH. Install Rust, for example from https://rustup.rs.")
    return cargo
end

function toolchain(what::String, folder::String)::String
    search = `/bin/sh $(joinpath(@__DIR__, "toolchain.sh")) $what`
    return readchomp(ignorestatus(addenv(search, "RUSTLOWERING_TOOLCHAIN" => folder)))
end

const LASTING_TOOLCHAIN = get(ENV, "RUSTLOWERING_TOOLCHAIN", joinpath(@__DIR__, "toolchain"))

# Returns the library, which is in `target`. What is fetched goes into `tools`.
function compile(target::String, tools::String, settings::Pair{String, String}...)::String
    cargo = find_cargo()
    progress("[1/3] looking for LLVM's headers, or fetching them")
    llvm_config = toolchain("llvm-config", tools)
    isempty(llvm_config) && fail("cannot build without LLVM's headers.")
    progress("[2/3] compiling for Julia $VERSION with $llvm_config (minutes, the first time)")
    command = Cmd(`$cargo build --release --lib --locked --target-dir $target`; dir = PACKAGE)
    found = ("JLRS_JULIA_DIR" => JULIA_DIR, "LLVM_CONFIG" => llvm_config)
    success(pipeline(addenv(command, found..., settings...); stdout, stderr)) ||
        fail("cargo failed; its messages are above.")
    return joinpath(target, "release", LIBRARY)
end

# A rename leaves a running Julia with the file that it has loaded.
function install(library::String)::Nothing
    staged = cp(library, joinpath(mkpath(PRODUCTS), "$LIBRARY.$(getpid())"))
    rm(joinpath(PRODUCTS, LABEL); force = true)
    Base.Filesystem.rename(staged, joinpath(PRODUCTS, LIBRARY))
    return nothing
end

# Intermediate files go under `scratch`, unless they have a place already.
function build_from_source(scratch::String)::Nothing
    check_julia()
    find_cargo()
    check_compiler("CC", "cc", "C")
    check_compiler("CXX", "c++", "C++")
    target = abspath(get(ENV, "CARGO_TARGET_DIR", joinpath(scratch, "target")))
    has_tools = haskey(ENV, "RUSTLOWERING_TOOLCHAIN") || isdir(LASTING_TOOLCHAIN)
    install(compile(target, has_tools ? LASTING_TOOLCHAIN : joinpath(scratch, "deps", "toolchain")))
    return progress("[3/3] installed in $PRODUCTS")
end

# It holds a digest of the library's sources, so no prebuilt library is taken for edited ones.
function library_name()::String
    files = ["Cargo.toml", "Cargo.lock", "deps/build.rs", "deps/layout.c"]
    for top in ("src", "deps/shim"), (folder, _, names) in walkdir(joinpath(PACKAGE, top))
        for name in names
            endswith(name, r"\.(rs|cpp|h)") && push!(files, joinpath(folder, name))
        end
    end
    digest = UInt32(0)
    for file in files
        digest = crc32c(read(joinpath(PACKAGE, file)), digest)
    end
    return "library-" * string(digest; base = 16, pad = 8)
end

function suits_julia(library::String)::Bool
    problem = try
        question = Libdl.dlsym(Libdl.dlopen(library, Libdl.RTLD_NOW), :rl_jl_mismatch)
        answer = @ccall $question()::Cstring
        answer == C_NULL && return true
        unsafe_string(answer)
    catch error
        error isa ErrorException || rethrow()
        error.msg
    end
    progress("the prebuilt library does not suit this Julia: $problem")
    return false
end

function has_prebuilt()::Bool
    label = joinpath(PRODUCTS, LABEL)
    return isfile(label) &&
        readchomp(label) == library_name() &&
        suits_julia(joinpath(PRODUCTS, LIBRARY))
end

function take_artifact()::Bool
    list = joinpath(PACKAGE, "Artifacts.toml")
    isfile(list) || return false
    artifacts = @eval (import Pkg; Pkg.Artifacts)
    folder = try
        invokelatest(
            invokelatest(getglobal, artifacts, :ensure_artifact_installed),
            library_name(),
            list,
        )
    catch error
        error isa ErrorException || rethrow()
        progress("no prebuilt library for these sources and this platform: $(error.msg)")
        return false
    end
    library = joinpath(folder, LIBRARY)
    suits_julia(library) || return false
    install(library)
    progress("installed the prebuilt library in $PRODUCTS")
    return true
end

function exit_on_failure(steps::Function)::Nothing
    try
        steps()
    catch error
        error isa BuildError || rethrow()
        println(stderr, "RustLowering: ", error.message)
        exit(1)
    end
    return nothing
end

end
