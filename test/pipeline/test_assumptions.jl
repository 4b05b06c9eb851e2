# Facts about Julia that docs/internals/assumptions.md lists, and that no header states.

using Libdl: Libdl

running(; options...) = [
    e.name
    for e in RustLowering.pipeline(; options...)
    if e.state !== :removed
]

@testset "every pass finds its place" begin
    optional = [pass.name for pass in RustLowering.passes() if pass.state === :off]
    foreach(RustLowering.enable!, optional)
    placed = [running(; level, image) for level in 0:3, image in (false, true)]
    foreach(RustLowering.disable!, optional)
    @test setdiff(keys(RustLowering.stats()), placed[3, 1]) == Set(["rust-check-regions"])
    # Without any one of these, in this order, a region would be unsound.
    chain = [
        "rust-convert-markers",
        "rust-reset-safety",
        "rust-cancellation",
        "rust-carry-reset-sites",
        "LateLowerGCFrame",
        "rust-final-lower-gc",
        "LowerPTLSPass",
    ]
    @test all(names -> filter(in(chain), names) == chain, placed)
end

@testset "docs/passes.md lists every pass" begin
    page = read(joinpath(pkgdir(RustLowering), "docs", "passes.md"), String)
    @test issetequal(
        [m[1] for m in eachmatch(r"^\| `(rust-[\w-]+)`"m, page)],
        keys(RustLowering.stats()),
    )
end

@testset "Julia exports $name" for name in (
        :jl_gc_classify_pools,
        :jl_register_passbuilder_callbacks,
        :jl_get_llvmf_defn,
        :jl_dump_function_ir,
        :jl_live_tasks,
        :ijl_new_codeinst,
        :jl_record_backtrace,
        :ijl_mi_cache_insert,
    )
    libraries = Libdl.dlopen.(["libjulia", "libjulia-internal"])
    @test any(library -> Libdl.dlsym(library, name; throw_error = false) !== nothing, libraries)
end

@testset "an old object outside the remembered set has both low bits set" begin
    bits(object) = GC.@preserve object unsafe_load(Ptr{UInt}(pointer_from_objref(object)), 0) & 3
    parent = Base.inferencebarrier(Ref{Any}())
    @test bits(parent) != 3
    foreach(_ -> GC.gc(false), 1:3)
    @test bits(parent) == 3
    parent[] = Ref(1)
    @test bits(parent) != 3
end

@testset "stock Julia's signals" begin
    # Each line has a signal's number, whether it has a handler, and whether that has SA_SIGINFO.
    program = """
        for signal in [2, 7, 8, 11, 12, 34:64...]
            action = zeros(UInt, 32)
            @ccall sigaction(signal::Cint, C_NULL::Ptr{Cvoid}, action::Ptr{UInt})::Cint
            action[1] > 1 && println(signal, " ", action[18] & 4 != 0)
        end
        """
    lines = split(run_julia(`-e $program`).output, '\n'; keepempty = false)
    @test ["7 true", "8 true", "11 true", "12 true"] ⊆ lines
    @test any(startswith("2 "), lines) && length(lines) == 5
end
