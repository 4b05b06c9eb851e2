using Random
using RustLowering: opt, LoweringError

check_ir_files(joinpath(@__DIR__, "ir"))

const DECLARATIONS = """
    declare i32 @julia.cancellation_point()
    declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
    declare ptr addrspace(10) @ijl_box_int64(i64)
    declare void @rustlowering.loop(i32)
    declare void @rustlowering.entry(i32)
    declare i64 @llvm.ctpop.i64(i64)
    declare void @other()
    define void @pure() { ret void }
    """

const OPERATIONS = [
    "call i32 @julia.cancellation_point()",
    "store i64 %n, ptr %p",
    "store i64 %n, ptr %local",
    "store i64 %n, ptr %p, !julia.reset_safe !{}",
    "load volatile i64, ptr %p",
    "load ptr addrspace(10), ptr %p",
    "atomicrmw add ptr %p, i64 1 monotonic",
    "call void @other()",
    "call void @pure()",
    "call i64 @llvm.ctpop.i64(i64 %n)",
    "call ptr addrspace(10) @ijl_box_int64(i64 %n)",
    "call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) null)",
]
const MARKERS = ["call void @rustlowering.loop(i32 2)", "call void @rustlowering.entry(i32 3)"]

# Any graph at all: irreducible, with unreachable blocks, and with no way out.
function random_function(random; markers)
    blocks = rand(random, 1:12)
    operations = [OPERATIONS; repeat(MARKERS, markers ? 3 : 0)]
    operations = operations[
        rand(random, Bool, length(operations)) .|
            (eachindex(operations) .== (markers ? lastindex(operations) : 1)),
    ]
    target() = "label %b$(rand(random, 1:blocks))"
    ending() = rand(
        random,
        [
            "ret void",
            "unreachable",
            "br $(target())",
            ("br i1 %c, $(target()), $(target())" for _ in 1:5)...
        ],
    )
    body = (
        "b$i:\n$(join(rand(random, operations, rand(random, 0:3)), '\n'))\n$(ending())"
        for i in 1:blocks
    )
    attribute = markers ?
        "\"rustlowering.cancellation\"" :
        rand(random, ["", "\"julia.ipo_reset_safe\""])
    header = "define void @f(ptr \"gcstack\" %task, ptr %p, i64 %n, i1 %c) $attribute"
    return "$DECLARATIONS$header {\n%local = alloca i64\nbr label %b1\n$(join(body, '\n'))\n}"
end

@testset "random control flow" begin
    random = Xoshiro(2)
    stages = "function(rust-place-markers,rust-strip-mine),rust-reset-safety,"
    for (markers, before, lowering) in (
            (false, "", "rust-cancellation"),
            (false, "rust-reset-safety,", "rust-cancellation"),
            (false, "", "rust-cancellation<task-field=8;close-on-allocation>"),
            (true, stages, "rust-cancellation"),
            (true, "", "rust-cancellation"),
        )
        lowered = [
            opt(random_function(random; markers), "$(before)function($lowering)")
            for _ in 1:600
        ]
        @test all(ir -> opt(ir, "function(rust-check-regions)") isa String, lowered)
        @test !any(contains(r"call .*@(julia.cancellation_point|rustlowering\.)"), lowered)
        @test count(contains("rustlowering.slot"), lowered) > 80
    end
end

@testset "the checker notices each missing clear" begin
    ir = opt(read(joinpath(@__DIR__, "ir", "points.ll"), String), "function(rust-cancellation)")
    # The clear at the start of a point is needed only if another point comes before it.
    clears = findall(r"store atomic volatile ptr null.*\n(?=.*fence.*\n(?!.*getelementptr))", ir)
    @test length(clears) >= 10
    for clear in clears
        broken = ir[1:(first(clear) - 1)] * ir[(last(clear) + 1):end]
        @test_throws "a region may be open at" opt(broken, "function(rust-check-regions)")
    end
end

@testset "dominators are recomputed after blocks are split (trap 6)" begin
    ir = read(joinpath(@__DIR__, "ir", "points.ll"), String)
    passes = "function(require<domtree>,require<loops>,rust-cancellation,verify<domtree>,verify<loops>)"
    @test occursin("__sigsetjmp", opt(ir, passes))
    preserving = """
        declare ptr @julia.get_pgcstack()
        declare i32 @julia.cancellation_point()
        declare token @llvm.julia.gc_preserve_begin(...)
        declare void @llvm.julia.gc_preserve_end(token)
        declare ptr addrspace(10) @make()
        declare void @collect()
        define void @f() {
          %task = call ptr @julia.get_pgcstack()
          call i32 @julia.cancellation_point()
          %kept = call ptr addrspace(10) @make()
          %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %kept)
          br label %inside
        inside:
          call void @collect()
          call void @llvm.julia.gc_preserve_end(token %token)
          ret void
        }"""
    rooted = opt(preserving, "function(require<domtree>,rust-cancellation,LateLowerGCFrame)")
    @test occursin(r"store ptr addrspace\(10\) %kept.*\n.*call void @collect", rooted)
end

@testset "bad parameters" begin
    @test_throws "unknown parameter 'slot'" opt("", "function(rust-cancellation<slot>)")
    @test_throws "'eh' takes a number" opt("", "function(rust-cancellation<eh=-1>)")
end
