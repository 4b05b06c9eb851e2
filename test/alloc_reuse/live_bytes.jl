# A collection frees dead scratch, however many tasks and frames have had some.

using RustLowering
using Test

const SCRATCH = 2^20

@noinline ends(bytes) = bytes[1] + bytes[end]

live_bytes() = (GC.gc(); GC.gc(); Base.gc_live_bytes())

function serve(requests, replies, size)
    for request in requests
        put!(replies, ends(fill(request, size)))
    end
    return nothing
end

function with_idle_tasks(count)
    replies, queues = Channel{UInt8}(Inf), [Channel{UInt8}(1) for _ in 1:count]
    for queue in queues
        @async serve(queue, replies, SCRATCH)
        put!(queue, 0x01)
        take!(replies)
    end
    live = live_bytes()
    foreach(close, queues)
    return live
end

function with_frames(depth, rounds = 1, size = SCRATCH)
    live = 0
    for _ in 1:rounds
        live += ends(fill(0x00, size))
        live += depth == 0 ? live_bytes() : with_frames(depth - 1, rounds, size)
    end
    return live
end

@testset "$holding" for holding in (with_idle_tasks, with_frames)
    before = RustLowering.stats()["rust-alloc-reuse"].changed
    few = @invokelatest holding(1)
    @test RustLowering.stats()["rust-alloc-reuse"].changed > before
    @test @invokelatest(holding(50)) - few < 2SCRATCH
end

mutable struct Parent
    child::Any
end

@noinline has_child(parent) = parent.child !== nothing
@noinline watched(finalized) = finalizer(_ -> finalized[] += 1, Ref(0))

function finalized_in_time(n)
    finalized, counts = Ref(0), Int[]
    for _ in 1:n
        has_child(Parent(watched(finalized)))
        GC.gc()
        push!(counts, finalized[])
    end
    return counts
end

@testset "a dead object keeps no child alive" begin
    @test finalized_in_time(3) == [1, 2, 3]
end
