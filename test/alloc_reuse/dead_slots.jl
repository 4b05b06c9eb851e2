# A dead slot of a GC frame leads the collector to objects that have been given back.

using RustLowering
using Test

@noinline filled(i) = fill(Float64(i), 3)
@noinline boxes(i) = Any[nothing for _ in 1:(i % 2 + 3)]
@noinline summed(v) = sum(v)
@noinline collect_now() = (GC.gc(false); nothing)

function collecting(period)
    u, total = filled(1), 0.0
    for i in 1:60
        t = filled(i)
        i % period == 0 && collect_now()
        u = t .+ 0 .* u
        total += summed(t) + summed(filled(-i)) + length(boxes(i))
    end
    return total + summed(u)
end

@testset "a collection can mark what is poisoned" begin
    @test collecting.(2:12) == fill(390, 11)
end

mutable struct Row{T}
    cells::NTuple{40, T}
end

@noinline row(x) = Row(ntuple(_ -> x, Val(40)))
@noinline width(row) = sizeof(last(row.cells))

# The two kinds of row have one size.
function alternating(text, n)
    total = 0
    try
        @cancel_check
        for i in 1:n
            if isodd(i)
                numbers = row(1.5)
                total += width(numbers) + width(numbers)
            else
                total += width(row(text))
            end
        end
    catch
        collect_now()
        rethrow()
    end
    return total
end

@testset "a collection can mark what a reset left half initialised" begin
    @test alternating("a", 10) == 85
    for _ in 1:300
        @test_throws CancellationRequest with_timeout(() -> alternating("a", typemax(Int)), 0.001)
    end
end
