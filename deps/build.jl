# Builds the native library for the running Julia, into deps/usr. `Pkg.build` and `make` run this.

const PACKAGE = dirname(@__DIR__)
const PRODUCTS = joinpath(@__DIR__, "usr")
const JULIA_DIR = dirname(Sys.BINDIR)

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

function find_llvm_config()::String
    search = `/bin/sh $(joinpath(@__DIR__, "toolchain.sh")) llvm-config`
    found = readchomp(ignorestatus(search))
    return isempty(found) ? fail("cannot build without LLVM's headers.") : found
end

function compile(cargo::String, llvm_config::String)::String
    target = abspath(get(ENV, "CARGO_TARGET_DIR", joinpath(PACKAGE, "target")))
    command = Cmd(`$cargo build --release --lib --locked --target-dir $target`; dir = PACKAGE)
    command = addenv(command, "JLRS_JULIA_DIR" => JULIA_DIR, "LLVM_CONFIG" => llvm_config)
    success(pipeline(command; stdout, stderr)) || fail("cargo failed; its messages are above.")
    return joinpath(target, "release", "librustlowering.so")
end

# A rename leaves a running Julia with the file that it has loaded.
function install(make::Function, name::String)::Nothing
    staged = joinpath(mkpath(PRODUCTS), "$name.$(getpid())")
    make(staged)
    Base.Filesystem.rename(staged, joinpath(PRODUCTS, name))
    return nothing
end

function build()::Nothing
    check_julia()
    cargo = find_cargo()
    check_compiler("CC", "cc", "C")
    check_compiler("CXX", "c++", "C++")
    progress("[1/3] looking for LLVM's headers, or fetching them")
    llvm_config = find_llvm_config()
    progress("[2/3] compiling for Julia $VERSION with $llvm_config (minutes, the first time)")
    library = compile(cargo, llvm_config)
    install(path -> cp(library, path), "librustlowering.so")
    # The tests find FileCheck and LLVM's other tools through this.
    install(path -> symlink(realpath(llvm_config), path), "llvm-config")
    progress("[3/3] installed in $PRODUCTS")
    return nothing
end

try
    build()
catch error
    error isa BuildError || rethrow()
    println(stderr, "RustLowering: ", error.message)
    exit(1)
end
