@testset "a Julia that edits its own pipeline is not hooked" begin
    program = """
        using Libdl
        library = dlopen($(repr(RustLowering.LIBRARY)), RTLD_GLOBAL)
        ccall(dlsym(library, :rustlowering_declare_host), Cvoid, ())
        using RustLowering
        @eval (x -> Ref(x))(1)
        print(sum(pass.runs for pass in values(RustLowering.stats())))
        """
    @test run_julia(`-e $program`).output == "0"
end

@testset "build_sysimage fails before it starts, or keeps the earlier image" begin
    folder = mktempdir()
    image, script = joinpath(folder, "sys.so"), joinpath(folder, "my script.jl")
    write(image, "earlier")
    @test_throws "no script at" RustLowering.build_sysimage(image, script)
    write(
        script,
        """
        using RustLowering
        @eval (x -> Ref(x))(1)
        error("the passes are active: ", RustLowering.stats()["rust-final-lower-gc"].runs > 0)
        """,
    )
    @test_throws "is a directory" RustLowering.build_sysimage(folder, script)
    result = run_julia(
        `-e "using RustLowering; RustLowering.build_sysimage(ARGS...)" $image $script`,
    )
    @test contains(result.output, "the passes are active: true")
    @test contains(result.output, "compiling the system image failed")
    @test read(image, String) == "earlier" && length(readdir(folder)) == 2
end
