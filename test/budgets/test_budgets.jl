# Past its budget a lowering says so, and its output is still right or else it refuses.

using RustLowering: opt

include("../cancellation/shapes.jl")
include("../coroutines/shapes.jl")
include("../statepoints/shapes.jl")

const CHECKED = "$CANCELLATION_STAGES,function(rust-check-regions)"

# What `opt` prints on each of the modules, with the remarks about it in front.
function with_remarks(modules::Vector{String}, passes::String)::Vector{String}
    paths = map(ir -> (path = tempname(); write(path, ir); path), modules)
    script = """
        using RustLowering
        for path in ARGS[2:end]
            print(stderr, try RustLowering.opt(read(path, String), ARGS[1]) catch e; e.msg end, '\\0')
            flush(stderr)
        end"""
    env = ["JULIA_LLVM_ARGS" => "-pass-remarks-missed=rust-.*"]
    return split(run_julia(`-e $script $passes $paths`; env).output, '\0')[1:(end - 1)]
end

polls(ir::String)::Int = count(r"^unchecked\d*:"m, ir)

@testset "loops that nest too deeply poll where they are marked" begin
    nests = [loops_in_nest(depth, work) for depth in (32, 33) for work in ("", STORE, POINT)]
    outputs = with_remarks(marked_function.(nests), CHECKED)
    @test count.("deeper than the budget", outputs) == [0, 0, 0, 3, 3, 3]
    @test polls.(outputs[[1, 4, 5]]) == [1, 33, 33]
    @test contains(outputs[6], "setjmp")
end

@testset "a long block and a long row keep each check" begin
    points = opt(marked_function("$POINT\n$STORE\n"^200), CHECKED)
    @test count("call i32 @__sigsetjmp", points) == count("store i64 %n", points) == 200
    row = opt(marked_function(loops_in_row(200, STORE)), CHECKED)
    @test polls(row) == 200
    # Each loop reads the thread's slot for itself, and none uses the variable's first value.
    @test count("load i16", row) == 200
    @test !contains(row, r"phi .*null")
end

@testset "a large function is lowered, and its control flow left as it is" begin
    outputs = with_remarks(inlined_coroutines.([4999, 5000]), "rust-coro-cleanup")
    @test contains.(outputs, "over the budget") == [false, true]
    @test count.("br i1 true", outputs) == [0, 5000]
    @test !any(contains(r"call .*@llvm.coro"), outputs)
end

@testset "live ranges that are too long are refused" begin
    ir = block_chain(5000; live = 2000)
    refusal = only(with_remarks([ir], "rust-rewrite-statepoints"))
    @test contains(refusal, r"^remark: .* over the budget"m)
    @test contains(refusal, "in @f, the live ranges of the GC pointers are over the budget")
end
