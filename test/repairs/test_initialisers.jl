# A rooted object's references are filled in before anything can collect (JuliaLang/julia 62524).

using InteractiveUtils: code_llvm
using RustLowering: opt

# Whether the first object that `ir` allocates is written to before the second is allocated.
function is_filled_in(ir)
    # A function that a region may cover chooses its allocator, and calls it through a value.
    allocation = raw"= call [^\n]*(?:_alloc\w*|%\d+)\("
    box, between = match(Regex("(%\\S+) $allocation(.*?)$allocation", "s"), ir)
    casts = eachmatch(Regex("(%\\S+) = addrspacecast [^\n]* \\Q$box\\E to"), between)
    return any([box; [cast[1] for cast in casts]]) do name
        occursin(Regex("(store [^,]+,|llvm.memset[^,%]+) [^,%]*\\Q$name\\E,"), between)
    end
end

source(name) = read(joinpath(@__DIR__, name), String)

@testset "DSE after the lowering" begin
    ir = source("rooted_box_lowered.ll")
    @test !is_filled_in(opt(ir, "function(FinalLowerGC,dse,gvn)"))
    @test is_filled_in(opt(ir, "function(rust-final-lower-gc,dse,gvn)"))
end

@testset "DSE before the lowering" begin
    ir, lower = source("rooted_box.ll"), "LateLowerGCFrame,rust-final-lower-gc,dse,gvn"
    @test !is_filled_in(opt(ir, "function(dse,$lower)"))
    @test is_filled_in(opt(
        ir,
        "function(rust-note-initialisers,dse,rust-keep-initialisers,$lower)",
    ))
end

@testset "the JIT's whole pipeline" begin
    type = "addrspacecast (ptr inttoptr (i64 $(UInt(pointer_from_objref(Core.Box))) to ptr) to ptr addrspace(10))"
    ir = replace(
        source("rooted_box.ll"),
        r"^(@type|target) .*$"m => "",
        "@type" => type,
        "%first) {" => "%first) alwaysinline {",
    )
    function compiled()
        f = @eval first -> Base.llvmcall(($ir, "overwritten"), Any, Tuple{Any}, first)
        return sprint(io -> @invokelatest code_llvm(io, f, (String,); debuginfo = :none))
    end
    @test is_filled_in(compiled())
    RustLowering.disable!("rust-keep-initialisers")
    @test !is_filled_in(compiled())
    RustLowering.enable!("rust-keep-initialisers")
end
