# rust-final-lower-gc against Julia's FinalLowerGC, and the reset sites that it adds.

using Random
using RustLowering: opt, LoweringError

const OURS = "function(rust-carry-reset-sites,LateLowerGCFrame,rust-final-lower-gc)"
const STOCK = "function(LateLowerGCFrame,FinalLowerGC)"

# Attributes are written in place, without what the runtime's allocators promise about memory.
# That is where the two passes differ, and test/repairs checks it.
function comparable(ir)
    groups = Dict(m[1] => m[2] for m in eachmatch(r"^attributes( #\d+) = \{(.*) \}$"m, ir))
    ir = replace(ir, r"^(attributes #|; Function Attrs).*\n"m => "")
    ir = replace(ir, r" #\d+" => group -> get(groups, group, group))
    allocator = r"^.*(declare|call) .*ptr addrspace\(10\) @i?jl_.*$"m
    return strip(replace(ir, allocator => line -> replace(line, r" memory\([^)]*\)" => "")))
end

function same_final_lowering(ir)
    ours, stock = opt(ir, "function(rust-final-lower-gc)"), opt(ir, "FinalLowerGC")
    has_roots = occursin(r"call .*@julia.new_gc_frame", ir)
    return has_roots ? comparable(ours) == comparable(stock) : ours == stock
end

function function_with(body)
    return """
    declare ptr @julia.get_pgcstack()
    declare ptr @julia.new_gc_frame(i32)
    declare void @julia.push_gc_frame(ptr, i32)
    declare ptr @julia.get_gc_frame_slot(ptr, i32)
    declare void @julia.pop_gc_frame(ptr)
    declare void @julia.queue_gc_root(ptr addrspace(10))
    declare void @julia.safepoint(ptr)
    declare ptr addrspace(10) @julia.gc_alloc_bytes(ptr, i64, i64)
    define void @f(ptr %thread, i64 %size, i32 %count) {
    $body
    ret void
    }
    """
end

const PGCSTACK = "%pgcstack = call ptr @julia.get_pgcstack()\n"

@testset "Julia's $name" for name in ("final-lower-gc.ll", "final-lower-gc-addrspaces.ll")
    path = joinpath(JULIA_TESTS, "llvmpasses", name)
    ir = read(path, String)
    @test filecheck(opt(ir, "function(rust-final-lower-gc)"), path; prefixes = "CHECK,OPAQUE")
    @test same_final_lowering(ir)
end

@testset "every size, alignment and operation" begin
    allocations = map([0:2100; 2^31; 2^40; "%size"]) do size
        "%a.$(lstrip(string(size), '%')) = call align $(1 << (hash(size) % 7)) ptr addrspace(10) " *
            "@julia.gc_alloc_bytes(ptr %thread, i64 $size, i64 64)\n"
    end
    body = """
    %frame = call ptr @julia.new_gc_frame(i32 3)
    $PGCSTACK
    call void @julia.push_gc_frame(ptr %frame, i32 3)
    %slot = call ptr @julia.get_gc_frame_slot(ptr %frame, i32 %count)
    $(join(allocations))
    call void @julia.queue_gc_root(ptr addrspace(10) %a.8)
    call void @julia.safepoint(ptr %thread)
    call void @julia.pop_gc_frame(ptr %frame)
    """
    @test same_final_lowering(function_with(body))
    @test same_final_lowering("target datalayout = \"e-p:64:64-i64:64\"\n" * function_with(body))
    @test same_final_lowering(function_with("call void @julia.safepoint(ptr %thread)"))
end

@testset "malformed calls are refused" begin
    lowered(body) = opt(function_with(PGCSTACK * body), "function(rust-final-lower-gc)")
    @test_throws r"function @f: a GC frame needs a constant" lowered(
        "call ptr @julia.new_gc_frame(i32 %count)",
    )
    @test_throws r"julia.safepoint is called with the wrong types" lowered(
        "call void @julia.safepoint(i64 %size)",
    )
    @test_throws r"julia.gc_alloc_bytes is called with the wrong types" lowered(
        "call ptr addrspace(10) @julia.gc_alloc_bytes(ptr %thread)",
    )
    @test_throws r"unknown parameter 'fast'" opt("", "function(rust-final-lower-gc<fast>)")
end

# Marks the calls to `callee` for which `choose()` is true, and returns the choices.
function marked(choose, ir, callee)
    choices = Bool[]
    mark(line) = last(push!(choices, choose())) ? line * ", !julia.reset_region !{}" : line
    return replace(ir, Regex("^  .*call .*@$callee\\(.*\$", "m") => mark), choices
end

# The function bodies, as if every site had gone to Julia's entry points.
function bodies(ir)
    code = join(found.match for found in eachmatch(r"^define .*?^}$"ms, ir))
    return replace(code, r"@rl_(gc_\w+)_reset_safe" => s"@ijl_\1", r" #\d+" => "")
end

@testset "IR of real compilations" begin
    modules = captured_ir("LateLowerGCFrame", `$WORKLOAD 1`)
    @test length(modules) > 80
    rng = Xoshiro(1)
    allocations = barriers = compared = 0
    for ir in modules
        @test same_final_lowering(opt(ir, "function(LateLowerGCFrame)"))
        stock = opt(ir, STOCK)
        ir, choices = marked(() -> rand(rng, Bool), ir, "julia.gc_alloc_obj")
        ir, _ = marked(() -> true, ir, "julia.write_barrier")
        ours = opt(ir, OURS)
        # LateLowerGC orders stack slots that hold roots by their address in the compiler's heap.
        if !occursin(r"alloca .*addrspace\(10\)", ir)
            @test bodies(ours) == bodies(stock)
            compared += occursin("_reset_safe", ours)
        end
        allocators = eachmatch(r"call .* @(rl|ijl)_gc_(small_alloc|big_alloc|alloc_typed)", ours)
        @test [found[1] == "rl" for found in allocators] == choices
        @test !occursin(r"call .*@ijl_gc_queue_root|reset_region|reset_sites", ours)
        allocations += count(choices)
        barriers += count("call void @rl_gc_queue_root_reset_safe", ours)
    end
    @test allocations > 20 && barriers > 10 && compared > 5
end

@testset "in the JIT" begin
    before = RustLowering.stats()["rust-final-lower-gc"].changed
    @eval function chain(length)
        head = tail = Any[0, nothing]
        for index in 1:length
            index % 1000 == 0 && GC.gc(false)
            tail = tail[2] = Any[Ref(index), nothing]
        end
        total = 0
        while (head = head[2]) !== nothing
            total += head[1][]
        end
        return total
    end
    @test invokelatest(() -> chain(10_000)) == sum(1:10_000)
    @test RustLowering.stats()["rust-final-lower-gc"].changed > before
end
