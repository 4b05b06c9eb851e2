# Stops thousands of calls, in more places than libunwind's own cache holds.

using Profile
using RustLowering
using Test

const PLACES = 300
const DEPTH = 10

chain(place, level) = Symbol(:level_, place, :_, level)
for place in 1:(PLACES ÷ DEPTH), level in 1:DEPTH
    inner = level == DEPTH ? :(wait(Base.Event())) : :($(chain(place, level + 1))())
    @eval @noinline $(chain(place, level))() = Base.donotdelete($inner)
end
const CALLS = Any[getglobal(Main, chain(place, 1)) for place in 1:(PLACES ÷ DEPTH)]

function stop(call, seconds = 2.0e-5)
    try
        with_timeout(call, seconds)
    catch error
        error isa CancellationRequest || rethrow()
        return catch_backtrace()
    end
end

stop_many(count) = foreach(index -> stop(CALLS[mod1(index, end)]), 1:count)

# libunwind maps its memory a page at a time, and the kernel joins those pages to their neighbours.
function mapped_kilobytes()
    line = only(filter(startswith("VmData"), readlines("/proc/self/status")))
    return parse(Int, split(line)[2])
end

function growth(count)
    before = mapped_kilobytes()
    stop_many(count)
    GC.gc(false)
    return mapped_kilobytes() - before
end

function growth_in_collection()
    before = mapped_kilobytes()
    GC.enable(true)
    GC.gc(false)
    GC.enable(false)
    return mapped_kilobytes() - before
end

# The large cache maps 6 MB. The profiler of tasks unwinds under no lock, and would lose the old one.
@testset "the cache is not replaced under a profiler" begin
    stop_many(30)
    Profile.init(; n = 10^4)
    growth_in_collection()
    stop_many(1000)
    Profile.start_timer(true)
    while_profiling = growth_in_collection()
    Profile.stop_timer()
    @test while_profiling < 4000 < growth_in_collection()
    GC.enable(true)
end

@testset "stops leak nothing through their backtraces" begin
    # With the small cache, each stop loses 1.3 kB. A few early rounds also map 8 MB for Julia.
    @test count(>(50), [growth(300) for _ in 1:30]) <= 4
    names = [frame.func for frame in stacktrace(stop(CALLS[1], 0.05))]
    @test filter(in(chain.(1, 1:DEPTH)), names) == chain.(1, DEPTH:-1:1)
end
