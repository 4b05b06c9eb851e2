include("c_passes.jl")

const HEADER = joinpath(pkgdir(RustLowering), "include", "rustlowering.h")

@testset "the header declares what the library exports" begin
    code = replace(read(HEADER, String), r"//.*" => "", r"/\*.*?\*/"s => "")
    declared = [m[1] for m in eachmatch(r"\b(rustlowering_\w+)\(", code)]
    symbols = read(
        `$(llvm_tool("llvm-nm")) -D --defined-only $(RustLowering.library_path())`,
        String,
    )
    exported = [m[1] for m in eachmatch(r" T (rustlowering_\w+)", symbols)]
    # The rest are for emitted code, which knows them from src/abi.rs.
    emitted = read(joinpath(pkgdir(RustLowering), "src", "abi.rs"), String)
    @test sort(declared) == sort(filter(name -> !contains(emitted, "\"$name\""), exported))
    @test "rustlowering_cancel" in declared
end

@testset "from C" begin
    @test (@ccall $(c_pass(:check_interface))()::Cint) == 0
    @test VersionNumber(unsafe_string(@ccall rustlowering_version()::Cstring)) ==
        pkgversion(RustLowering)
end

@testset "load_passes" begin
    RustLowering.load_passes(C_PASSES)
    @test magic_now() == 1000
    @test contains(
        RustLowering.opt("define i64 @f() {\n ret i64 $MAGIC\n}", "reveal-destination"),
        "1002",
    )
    @test_throws "already registered" RustLowering.load_passes(C_PASSES)
    RustLowering.unregister_pass("reveal-destination")
    @test_throws "has no rustlowering_extension_init" RustLowering.load_passes("libm.so.6")
end

@testset "a package's image is told from the JIT that runs while it precompiles" begin
    folder = mktempdir()
    write(
        joinpath(folder, "Revealed.jl"),
        """
        module Revealed
        using RustLowering
        RustLowering.load_passes($(repr(C_PASSES)))
        @noinline magic(x) = x ⊻ $MAGIC
        const WHILE_PRECOMPILING = magic(0)
        end
        """,
    )
    env = [
        "JULIA_LOAD_PATH" => "@:@stdlib:$folder",
        "JULIA_DEPOT_PATH" => join([mktempdir(); DEPOT_PATH], ':'),
    ]
    result = run_julia(
        `-e 'using Revealed; print(Revealed.WHILE_PRECOMPILING, " ", Revealed.magic(0))'`;
        env,
    )
    @test endswith(result.output, "1000 1001")
end
