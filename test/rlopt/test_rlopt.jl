const IR = """
    define i64 @f(i64 %x) {
      %dead = mul i64 %x, 3
      ret i64 %x
    }
    """

# The command's own code, in this process.
function rlopt(arguments...; input = "")
    output = IOBuffer()
    RustLowering.rlopt(String[arguments...], IOBuffer(input), output)
    return String(take!(output))
end

function as_process(command; input = "")
    output, errors = IOBuffer(), IOBuffer()
    process = run(pipeline(
        ignorestatus(command);
        stdin = IOBuffer(input),
        stdout = output,
        stderr = errors,
    ))
    return process.exitcode, String(take!(output)), String(take!(errors))
end

const JULIA = `$(joinpath(Sys.BINDIR, Base.julia_exename())) --startup-file=no`
const FOLDER = mktempdir()

function file(name, contents)
    write(joinpath(FOLDER, name), contents)
    return joinpath(FOLDER, name)
end

is_cleaned(text) = contains(text, "ret i64 %x") && !contains(text, "%dead")

@testset "a target implies its data layout, as in opt" begin
    input = "target triple = \"x86_64-unknown-linux-gnu\"\n$IR"
    @test contains(rlopt("-S"; input), r"target datalayout = .*i64:64")
    @test contains(rlopt("-S"; input = "target datalayout = \"e\"\n$input"), "datalayout = \"e\"")
end

@testset "options are spelled as for opt" begin
    for passes in (["-passes=dce"], ["--passes=dce"], ["-passes", "dce"], ["-p", "dce"], ["-O2"])
        @test is_cleaned(rlopt("-S", passes...; input = IR))
    end
    @test is_cleaned(rlopt(
        "-",
        "-o",
        "-",
        "--S",
        "-verify-each",
        "-passes=function(rust-final-lower-gc,AllocOpt,dce)";
        input = IR,
    ))
    @test contains(rlopt("-S"; input = IR), "%dead")
    @test rlopt("-disable-output", "-passes=dce"; input = IR) == ""
    @test contains(rlopt("--help"), "-passes=") && rlopt("-h") == rlopt("--help")
    @test contains(rlopt("--version"), "RustLowering $(pkgversion(RustLowering))")
    listed = rlopt("--print-passes")
    @test all(
        name -> contains(listed, "\n  $name"),
        ["gvn", "JuliaLICM", keys(RustLowering.stats())...],
    )
    for name in replace.(RustLowering.Passes.Rlopt.JULIA_PASSES, "=N" => "=1")
        @test rlopt("-disable-output", "-passes=$name"; input = IR) == ""
    end
    @test_throws "unknown option '-x'" rlopt("-x")
    @test_throws "-o needs a value" rlopt("-o")
    @test_throws "more than one input: 'a', 'b'" rlopt("a", "b")
    @test_throws "more than one pipeline" rlopt("-O2", "-passes=dce")
    @test_throws "no such library" rlopt("-load=missing.so")
end

@testset "text and bitcode agree with opt's" begin
    source = file("a b; 'c' é.ll", IR)
    theirs(arguments...) = read(`$(llvm_tool("opt")) $arguments`, String)
    @test rlopt("-S", "-passes=dce", source) == theirs("-S", "-passes=dce", source)
    ours = joinpath(FOLDER, "o u t.bc")
    @test rlopt("-passes=dce", source, "-o=$ours") == ""
    @test is_cleaned(theirs("-S", ours))
    @test is_cleaned(rlopt("-S", "-passes=dce"; input = theirs(source)))
    @test is_cleaned(rlopt("-S", "--", ours))
end

@testset "files as people save them" begin
    for text in (replace(IR, "\n" => "\r\n"), "\ufeff" * IR, chomp(IR), "; caf\xe9\n" * IR)
        @test is_cleaned(rlopt("-S", "-passes=dce", file("saved.ll", text)))
    end
    same = file("same.ll", IR)
    rlopt("-S", "-passes=dce", same, "-o", same)
    @test is_cleaned(read(same, String))
end

@testset "bad input names the cause, and the output is kept" begin
    kept = file("kept.ll", "earlier")
    bitcode = rlopt(; input = IR)
    unverified = "define i64 @f() {\n  %x = add i64 %x, 1\n  ret i64 %x\n}\n"
    with_debug_info = unverified *
        "!llvm.module.flags = !{!0}\n!0 = !{i32 2, !\"Debug Info Version\", i32 3}\n"
    assemble = `$(llvm_tool("llvm-as")) -disable-verify -o - $(file("broken.ll", with_debug_info))`
    @testset "$message" for (contents, message) in [
            "" => "bad file: error: the input is empty",
            " \r\n" => "the input is empty",
            replace(IR, "mul" => "mull") =>
                r"bad file:2:11: error: .*\n  %dead = mull i64 %x, 3\n +\^$",
            replace(IR, "mul" => "mull", "\n" => "\r\n") => "bad file:2:11: error: ",
            IR[1:(end - 2)] => r"bad file:\d+:\d+: error: .*may be truncated"s,
            IR[1:35] => "may be truncated",
            "declare void @f(ptr captures(none))\n" =>
                r"bad file:1:21: .*'captures' is from a newer LLVM"s,
            unverified => "bad file: invalid IR in function @f",
            read(assemble, String) => "invalid IR",
            transcode(UInt16, "\ufeff" * IR) => "neither UTF-8 text nor bitcode",
            (
                codeunits(bitcode)[1:length] => "truncated or damaged"
                for length in (4, 41, 400, 1000)
            )...
        ]
        @test_throws message rlopt(file("bad file", contents), "-o", kept)
    end
    @test_throws "unknown pass name 'nope'" rlopt("-passes=nope", "-o", kept; input = IR)
    @test_throws "gone.ll: error: cannot read it: No such file" rlopt("gone.ll", "-o", kept)
    @test_throws "it is a directory" rlopt(FOLDER, "-o", kept)
    @test_throws "cannot write it" rlopt("-o", joinpath(FOLDER, "no", "folder"); input = IR)
    @test read(kept, String) == "earlier"
end

@testset "julia -m RustLowering" begin
    command = `$JULIA --project=$(Base.active_project()) -m RustLowering`
    status, output, errors = as_process(`$command -S -passes=dce`; input = IR)
    @test (status, is_cleaned(output), errors) == (0, true, "")
    status, output, errors = as_process(`$command -S`; input = "\nnonsense\n\n" * IR)
    @test (status, output) == (1, "")
    @test startswith(errors, "rlopt: <stdin>:2:1: error: ")
end

@testset "as a Pkg app" begin
    depot = mktempdir()
    registry = mkpath(joinpath(depot, "registries", "Empty"))
    write(
        joinpath(registry, "Registry.toml"),
        "name = \"Empty\"\nuuid = \"$(Base.UUID(1))\"\n[packages]\n",
    )
    env = [
        "JULIA_DEPOT_PATH" => join([depot; DEPOT_PATH], ':'),
        "JULIA_PKG_OFFLINE" => "true",
        "JULIA_PKG_SERVER" => "",
    ]
    @test passes_in_child(
        `-e "using Pkg; Pkg.Apps.develop(path = ARGS[1])" $(pkgdir(RustLowering))`;
        env,
    )
    app = joinpath(depot, "bin", "rlopt")
    status, output, _ = as_process(`$app -S -passes=dce $(file("with space.ll", IR))`)
    @test status == 0 && is_cleaned(output)
end
