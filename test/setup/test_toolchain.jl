# The search for Julia and LLVM, and the build's messages, with stand-ins for the programs.

const JULIA = joinpath(Sys.BINDIR, Base.julia_exename())

function program(path, script)
    mkpath(dirname(path))
    write(path, "#!/bin/sh\n$script\n")
    return chmod(path, 0o755)
end

function llvm_config(path, version; headers = true, assertions = "OFF")
    folder = joinpath(dirname(path), "include-$(basename(path))")
    headers && touch(joinpath(mkpath(joinpath(folder, "llvm", "IR")), "PassManager.h"))
    answers = "--version) echo $version;; --includedir) echo '$folder';; *) echo $assertions;;"
    return program(path, "case \$1 in $answers esac")
end

# A copy of the build scripts, and a PATH that holds only the shell's basic tools.
function sandbox(test)
    return mktempdir() do parent
        root = joinpath(parent, "a folder")
        deps, bin = mkpath(joinpath(root, "deps")), mkpath(joinpath(root, "bin"))
        for name in ("toolchain.sh", "build.jl", "steps.jl")
            cp(joinpath(Support.PACKAGE, "deps", name), joinpath(deps, name))
        end
        for name in ("dirname", "rm", "mkdir", "cp", "ln")
            symlink(Sys.which(name), joinpath(bin, name))
        end
        test(deps, bin)
    end
end

function outcome(command, bin; env = [])
    output, errors = IOBuffer(), IOBuffer()
    cleared = [name => nothing for name in ("LLVM_CONFIG", "CC", "CXX")]
    command = addenv(
        command,
        Dict{String, Union{Nothing, String}}("PATH" => bin, cleared..., env...),
    )
    ok = success(pipeline(command; stdout = output, stderr = errors))
    return (; ok, output = chomp(String(take!(output))), errors = String(take!(errors)))
end

search(deps, bin; env = []) = outcome(`/bin/sh $deps/toolchain.sh llvm-config`, bin; env)

@testset "LLVM_CONFIG comes first, then PATH" begin
    sandbox() do deps, bin
        named = llvm_config(joinpath(bin, "other", "llvm-config"), "18.1.3")
        llvm_config(joinpath(bin, "llvm-config"), "14.0.6")
        later = llvm_config(joinpath(bin, "later", "llvm-config"), "18.1.8")
        path = "$bin:$(dirname(later))"
        @test search(deps, path).output == later
        @test search(deps, path; env = ["LLVM_CONFIG" => named]).output == named
        versioned = llvm_config(joinpath(bin, "llvm-config-18"), "18.1.8")
        @test search(deps, path).output == versioned
        @test search(deps, path; env = ["LLVM_CONFIG" => "llvm-config-18"]).output == versioned
    end
end

@testset "an unsuitable LLVM_CONFIG is refused" begin
    sandbox() do deps, bin
        llvm_config(joinpath(bin, "llvm-config"), "18.1.8")
        for (named, reason) in [
                llvm_config("$bin/old", "14.0.6") => "is LLVM 14.0.6",
                llvm_config("$bin/bare", "18.1.8"; headers = false) => "has no C++ headers",
                llvm_config("$bin/debug", "18.1.8"; assertions = "ON") => "with assertions",
                "$bin/absent" => "does not run",
            ]
            result = search(deps, bin; env = ["LLVM_CONFIG" => named])
            @test !result.ok
            @test occursin(reason, result.errors) && occursin("or unset it", result.errors)
        end
    end
end

@testset "falling back on $conda" for conda in ("micromamba", "mamba", "conda")
    sandbox() do deps, bin
        llvm_config(joinpath(bin, "llvm-config"), "14.0.6")
        result = search(deps, bin)
        @test !result.ok
        @test occursin(
            r"is LLVM 14.0.6.*set LLVM_CONFIG.*micromamba, mamba or conda",
            result.errors,
        )

        good = llvm_config(joinpath(bin, "package", "llvm-config"), "18.1.8")
        install = """echo "\$*" >> '$bin/log'; mkdir -p "\$4/bin"; cp '$good' "\$4/bin" """
        program(joinpath(bin, conda), "$install; exit 1")
        @test occursin("could not install llvmdev=18.1.8", search(deps, bin).errors)

        # What the failed attempt left is not trusted, and a finished one is not repeated.
        program(joinpath(bin, conda), install)
        for _ in 1:2
            @test search(deps, bin).output == "$deps/toolchain/llvm/bin/llvm-config"
        end
        @test count(endswith("--channel conda-forge llvmdev=18.1.8"), eachline("$bin/log")) == 2
    end
end

@testset "finding Julia" begin
    sandbox() do deps, bin
        llvm = llvm_config(joinpath(bin, "llvm-config"), "18.1.8")
        program(joinpath(bin, "julia"), "echo 1.10.4 15.0.7 /usr")
        code = """print(ENV["JLRS_JULIA_DIR"], " ", ENV["LLVM_CONFIG"])"""
        command = `/bin/sh $deps/toolchain.sh run julia --startup-file=no -e $code`
        result = outcome(command, bin)
        @test !result.ok
        @test occursin(r"is Julia 1.10.4 .*Put Julia 1.12 on PATH", result.errors)

        install = """echo "\$*" > '$bin/log'; mkdir -p "\$4/bin"; ln -s '$JULIA' "\$4/bin" """
        program(joinpath(bin, "micromamba"), install)
        @test outcome(command, bin).output == "$(dirname(Sys.BINDIR)) $llvm"
        @test endswith(readchomp("$bin/log"), "julia=1.12.5")
    end
end

@testset "the build says which tool is missing" begin
    sandbox() do deps, bin
        for (advice, remedy) in [
                "found no cargo on PATH. Install Rust" => () -> program("$bin/cargo", "exit 101"),
                "found no C compiler 'cc'" => () -> program("$bin/cc", ""),
                "found no C++ compiler 'c++'" => () -> program("$bin/c++", ""),
                "found no headers of LLVM 18.1" => () -> llvm_config("$bin/llvm-config", "18.1.8"),
                "cargo failed" => () -> nothing,
            ]
            result = outcome(`$JULIA --startup-file=no --compile=min $deps/build.jl`, bin)
            @test !result.ok && occursin(advice, result.errors)
            @test !occursin("Stacktrace", result.errors)
            remedy()
        end
        @test !ispath(joinpath(deps, "usr", "librustlowering.so"))
    end
end

@testset "on another system the build succeeds, and makes no library" begin
    sandbox() do deps, bin
        code = "Sys.islinux() = false; include(popfirst!(ARGS))"
        result = outcome(`$JULIA --startup-file=no --compile=min -e $code $deps/build.jl`, bin)
        @test result.ok && occursin("no native library for this system", result.errors)
        @test !ispath(joinpath(deps, "usr"))
    end
end
