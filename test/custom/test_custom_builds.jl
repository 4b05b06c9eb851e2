@testset "a Julia that edits its own pipeline is not hooked" begin
    program = """
        using Libdl
        library = dlopen($(repr(RustLowering.library_path())), RTLD_GLOBAL)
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

@testset "an image that has been moved loads the library that is beside it" begin
    root = mktempdir()
    built, object = mkpath(joinpath(root, "built")), joinpath(root, "image.o")
    source = "int rustlowering_abi_version(void); int ask(void) { return rustlowering_abi_version(); }"
    run(pipeline(`cc -c -fPIC -x c -o $object -`; stdin = IOBuffer(source)))
    RustLowering.Passes.link_image(object, joinpath(built, "sys.so"), built)
    moved = mv(built, joinpath(root, "moved"))
    program = """
        Base.Libc.Libdl.dlopen(ARGS[1])
        using RustLowering
        print(RustLowering.library_path())
        """
    @test startswith(run_julia(`-e $program $moved/sys.so`).output, "$moved/rustlowering-")
end

# PackageCompiler's images are built in such a process, and Julia loads them before the library.
@testset "code that is compiled without the library names none of its symbols" begin
    program = """
        using RustLowering
        RustLowering.LOADED[] = false
        for method in RustLowering.Internals.all_methods()
            Base.moduleroot(method.module) === RustLowering || continue
            if isdefined(method, :source)
                code = Base.uncompressed_ir(method)
            else
                Base.isdispatchtuple(method.sig) || continue
                code = only(code_lowered(method.sig.parameters[1].instance, ()))
                @assert precompile(method.sig)
            end
            for statement in code.code
                Meta.isexpr(statement, :foreigncall) || continue
                name = statement.args[1]
                name isa String && startswith(name, "extern r") && println(method)
            end
        end
        RustLowering.LOADED[] = true
        RustLowering.autocancel!(true)
        script = "try while true end finally print(:stopped) end"
        try with_timeout(() -> include_string(Module(), script), 2) catch end
        """
    @test run_julia(`-e $program`).output == "stopped"
end
