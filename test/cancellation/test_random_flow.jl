# The lowering on seeded random control flow. The checker says whether the result is safe, and a
# search for cycles whether it can be stopped.

using Random
using RustLowering: opt

const DECLARATIONS = """
    declare i32 @julia.cancellation_point()
    declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
    declare ptr addrspace(10) @ijl_box_int64(i64)
    declare void @rustlowering.loop(i32)
    declare void @rustlowering.entry(i32)
    declare i64 @llvm.ctpop.i64(i64)
    declare void @julia.safepoint(ptr)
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
    "call void @julia.safepoint(ptr %p)",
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

# What a compiler emits: mostly empty blocks and short jumps, so that there are sequences and nests
# of pure loops with early exits. Each block is reached by jumps forwards, and each jump backwards
# has a marker.
function random_loops(random)
    blocks = rand(random, 2:16)
    operations = [rand(random, OPERATIONS, 3); OPERATIONS[1:rand(random, 0:1)]]
    density, reach = rand(random, (0.1, 0.25, 0.5)), rand(random, (1, 2, 5))
    skipped_to = Set{Int}()
    body = map(1:blocks) do i
        work = rand(random) < density ? rand(random, operations) : ""
        onward = i + 1 in skipped_to ? min(i + rand(random, 1:reach), blocks + 1) : i + 1
        skip = rand(random) < 0.6 ? 0 : rand(random, (i + 1):(blocks + 1))
        push!(skipped_to, onward, skip)
        """
        b$i:
          $work
          %at$i = getelementptr i1, ptr %p, i64 $i
          %c$i = load atomic i8, ptr %at$i unordered, align 1
          %go$i = trunc i8 %c$i to i1
          br i1 %go$i, label %b$onward, label %$(skip == 0 ? "back$i" : "b$skip")
        back$i:
          call void @rustlowering.loop(i32 2)
          br label %b$(max(i - rand(random, (0, 0, 1, reach, 2reach)), 1))
        """
    end
    return """
        $(DECLARATIONS)define void @f(ptr "gcstack" %task, ptr %p, i64 %n) "rustlowering.cancellation" {
          %local = alloca i64
          br label %b1
        $(join(body))b$(blocks + 1):
          ret void
        }"""
end

# Whether lowered code can go round for ever with nothing published, and without a poll or a point.
function has_unstoppable_cycle(ir)
    text = "start:" * match(r"define void @f\(.*?\{(.*?)\n\}"s, ir)[1]
    blocks = Dict(String.(split(block, ':'; limit = 2)) for block in split(text, "\n\n"))
    targets(name) = [String(m[1]) for m in eachmatch(r"label %([\w.]+)", blocks[name])]
    function successors((name, is_open))
        stores = [
            !contains(m.match, "ptr null")
            for m in eachmatch(r".*rustlowering.slot", blocks[name])
        ]
        # After a gap, what was published is published again.
        any(startswith("reopen"), targets(name)) && pop!(stores)
        # A point is skipped only if its region is open.
        onward = filter(startswith("establish"), targets(name))
        isempty(onward) || return [(only(onward), false)]
        return [(target, last([is_open; stores])) for target in targets(name)]
    end
    reached = [("start", false)]
    for state in reached
        union!(reached, successors(state))
    end
    checks(name) = any(startswith("unchecked"), targets(name))
    deaf = Set(state for state in reached if !state[2] && !checks(state[1]))
    while true
        ends = filter(state -> isdisjoint(successors(state), deaf), deaf)
        isempty(ends) && return !isempty(deaf)
        setdiff!(deaf, ends)
    end
end

const ROUNDS = parse(Int, get(ENV, "RUSTLOWERING_TEST_ROUNDS", "600"))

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
            for _ in 1:ROUNDS
        ]
        @test all(ir -> opt(ir, "function(rust-check-regions)") isa String, lowered)
        @test !any(contains(r"call .*@(julia.cancellation_point|rustlowering\.)"), lowered)
        @test count(contains("rustlowering.slot"), lowered) > 80
    end
end

@testset "random loops, with '$between' between the stages" for between in (
        "no-op-function",
        "simplifycfg,loop(loop-rotate)",
    )
    random = Xoshiro(3)
    passes = "function($between,rust-place-markers,$between,rust-strip-mine,$between)," *
        "rust-reset-safety,function(rust-cancellation,rust-check-regions)"
    functions = [random_loops(random) for _ in 1:(2ROUNDS)]
    lowered = [opt(ir, passes) for ir in functions]
    @test functions[has_unstoppable_cycle.(lowered)] == []
    @test count(ir -> count("call void @julia.safepoint", ir) >= 3, lowered) > ROUNDS ÷ 4
    @test count(ir -> contains(ir, "@llvm.stacksave") && contains(ir, "setjmp"), lowered) >
        ROUNDS ÷ 20
    unmarked = [opt(replace(ir, r"call .*loop\(.*" => ""), passes) for ir in first(functions, 50)]
    @test count(has_unstoppable_cycle, unmarked) > 25
end
