# Under a limit that never runs out, a program does what it does without one.

include("common.jl")

using SparseArrays

RustLowering.autocancel!(true)

result_of(f) = try
    f()
catch error
    error
end

struct Halving <: Base.Sort.Algorithm end
Base.sort!(v::AbstractVector, ::Integer, ::Integer, ::Halving, ::Base.Order.Ordering) = deleteat!(
    v,
    1,
)

const DYNAMIC = Ref{Any}(1)
describe(x) = x + 1

const PROGRAMS = (
    macro_error = () -> Core.eval(Module(:M), Meta.parse("for _ in 1:2; @missing_macro; end")),
    soft_scope = () -> include_string(Module(:M), "s = 0; for i in 1:3; global s += i; end; s"),
    dynamic_call = () -> describe(DYNAMIC[]),
    resizing_sort = () -> sort!(["b", "a", "c"]; alg = Halving()),
    unset_elements = () -> size(sort!(Matrix{String}(undef, 1, 3); dims = 1)),
    early_exits = function ()
        log = Int[]
        for i in 1:4
            try
                i == 2 && error("swallowed")
            finally
                push!(log, length(string(i)))
                i < 3 && continue
                i == 3 && break
            end
        end
        return log, RustLowering.obstacle_here()
    end,
)

@testset "$name" for (name, program) in pairs(PROGRAMS)
    text(f) = sprint(show, result_of(f))
    @test text(() -> with_timeout(program, 1000)) == text(program)
end

@testset "a small update of a large sparse matrix copies nothing" begin
    function bytes(matrix)
        return @allocated for k in 1:100
            matrix[CartesianIndex(1, 1)] = k
            matrix[1, 1:1] .= k
        end
    end
    matrix = sparse(ones(200, 200))
    with_timeout(() -> bytes(matrix), 1000)
    @test with_timeout(() -> bytes(matrix), 1000) < sizeof(nonzeros(matrix))
    @test !haskey(task_local_storage(), RustLowering.Repairs.WorkingCopy)
end
