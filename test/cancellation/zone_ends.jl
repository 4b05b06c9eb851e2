include("common.jl")

@cancellable @inline function next_set(values, from)
    for i in from:length(values)
        @inbounds(values[i]) != 0 && return i
    end
    return 0
end

@cancellable function search_for(values, wanted)
    at = next_set(values, 1)
    while at != 0
        following = next_set(values, at + 1)
        at == wanted && return (at, following)
        at = following
    end
    return nothing
end

function zone_or_region(n, checks)
    x = UInt(1)
    if checks
        @cancel_check
    else
        @cancellable for _ in 1:n
            x = scramble(x)
        end
    end
    for _ in 1:n
        x = scramble(x)
    end
    @cancel_check
    return Ref(x)
end

@testset "one loop runs straight into the next" begin
    @test search_for([1, 0, 1, 0, 1], 3) == (3, 5)
    @test zone_or_region(100, true)[] == spin(100)
    @test zone_or_region(100, false)[] == spin(200)
    @test stops(() -> zone_or_region(FOREVER[], false))
    @test stops(() -> zone_or_region(FOREVER[], true))
end
