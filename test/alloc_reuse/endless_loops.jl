# Each loop's only safepoint is its allocation. If one is lost, the collection never starts.

using RustLowering

mutable struct Couple
    a::Float64
    b::Float64
end

mutable struct Named
    name::Any
    score::Float64
end

function scratch_vector(size, x)
    while true
        scratch = zeros(size)
        for j in eachindex(scratch)
            scratch[j] = x / 2 + j
        end
        x = scratch[unsafe_trunc(Int, x) & 3 + 1]
        x < 0 && return x
    end
end

function carried(_, x)
    pair = Couple(x, x)
    while pair.a >= 0
        pair = Couple(pair.b, sqrt(pair.a + 1))
    end
    return pair
end

function returned_at_last(size, x)
    while true
        x = x / 2 + size
        named = Named(:name, x)
        named.score < 0 && return named
    end
end

const LOOPS = (scratch_vector, carried, returned_at_last)
const STARTED = Threads.Atomic{Int}(0)

for loop in LOOPS
    before = RustLowering.stats()["rust-alloc-reuse"].changed
    precompile(loop, (Int, Float64))
    println(
        loop,
        RustLowering.stats()["rust-alloc-reuse"].changed > before ? " reuses" : " does not",
    )
end
for loop in LOOPS
    Threads.@spawn (Threads.atomic_add!(STARTED, 1); @invokelatest loop(4, 1.0))
end
while STARTED[] < length(LOOPS)
    GC.safepoint()
end
for _ in 1:3
    Libc.systemsleep(0.1)
    GC.gc(false)
end
println("collected")
flush(stdout)
@ccall _exit(0::Cint)::Cvoid
