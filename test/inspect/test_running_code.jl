# Remarks and diffs describe the code that runs.

mutable struct Order
    total::Float64
end

@noinline tax!(order) = order.total *= 2
@noinline file!(order) = (global FILED = order; order.total)

function orders(handle::F, n) where {F}
    sum = 0.0
    for i in 1:n
        sum += handle(Order(i))
    end
    return sum
end

allocates(handle) = (orders(handle, 1); @allocated(orders(handle, 10_000)) > 10_000)
verdicts(remarks) = [remark.kind for remark in remarks if remark.kind !== :analysis]

@testset "before the first call and after it" for _ in 1:2
    @test verdicts(@pass_remarks "rust-alloc-reuse" orders(tax!, 3)) == [:passed]
    @test !isempty((@pass_diff "rust-alloc-reuse" orders(tax!, 3)).changes)
    @test !allocates(tax!)
    @test verdicts(@pass_remarks "rust-alloc-reuse" orders(file!, 3)) == [:missed]
    @test isempty((@pass_diff "rust-alloc-reuse" orders(file!, 3)).changes)
    @test allocates(file!)
end

module Unoptimised
    Base.Experimental.@optlevel 0
    squares(v) = (
        s = 0;
        for x in v
            s += x * x
        end;
        s
    )
end

@testset "a module's own optimisation level" begin
    @test (@pass_diff "gvn" Unoptimised.squares([1])).runs == 0
    @test Unoptimised.squares([1, 2]) == 5
end
