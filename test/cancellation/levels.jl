# The least that must hold at every optimisation level.

include("common.jl")

@cancellable function fill_for_ever!(v, n)
    for i in 1:n
        v[i % 8 + 1] += i
    end
end

@cancellable function spin_unchecked(n)
    x = UInt(1)
    for _ in 1:n
        x = scramble(x)
    end
    return x
end

# Below -O2 nothing gives its loop a zone, and it has no other check.
@noinline @cancellable function spin_apart(n)
    x = UInt(1)
    for _ in 1:n
        x = 3x + (x >> 7)
    end
    return x
end

@testset "-O$(Base.JLOptions().opt_level)" begin
    @test stops_by_signal(() -> spin(FOREVER[]))
    @test stops(() -> fill_for_ever!(zeros(Int, 8), FOREVER[]))
    @test stops(() -> spin_unchecked(FOREVER[]))
    @test stops(() -> spin_apart(FOREVER[]))
end
