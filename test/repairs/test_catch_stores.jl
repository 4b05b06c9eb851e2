# What a `try` stores before it throws is there after the `catch`.

mutable struct Counter
    value::Int
end

mutable struct Outer
    inner::Counter
end

@noinline fail() = error("failed")

# Each object reaches its `try` as an SSA value, by way of a tuple that is iterated.
function after_failure(make::M, change!::C, read::R) where {M, C, R}
    made = make()
    for (is_last, object) in ((false, made), (true, made))
        is_last && return read(object)
        try
            change!(object)
            fail()
        catch
        end
    end
end

const KINDS = [
    "a field" => (() -> Counter(0), c -> c.value = 1, c -> c.value),
    "a Ref" => (() -> Ref(0), r -> r[] = 1, r -> r[]),
    "a reference" => (() -> Ref{Any}(0), r -> r[] = 1, r -> r[]),
    "a child's field" => (() -> Outer(Counter(0)), o -> o.inner.value = 1, o -> o.inner.value),
    "an element" => (() -> [0, 0], v -> v[2] = 1, v -> v[2]),
    "a Memory" => (() -> fill!(Memory{Int}(undef, 2), 0), m -> m[2] = 1, m -> m[2]),
]

@testset "$name" for (name, parts) in KINDS
    @test after_failure(parts...) == 1
end

@testset "without the pass, a store is lost" begin
    RustLowering.disable!("rust-catch-stores")
    lost = @eval after_failure(() -> Ref(0), r -> r[] = 1, r -> r[])
    RustLowering.enable!("rust-catch-stores")
    @test lost == 0
end

function local_to_the_try(n)
    total = 0
    for i in 1:n
        try
            cell = Ref(i)
            GC.@preserve cell unsafe_store!(Ptr{Int}(pointer_from_objref(cell)), 2i)
            i == 0 && fail()
            total += cell[]
        catch
        end
    end
    return total
end

@testset "an object that no catch can see stays on the stack" begin
    @test local_to_the_try(100) == 10100
    @test @allocated(local_to_the_try(100)) == 0
end
