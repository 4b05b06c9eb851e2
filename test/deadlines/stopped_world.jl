# The scout holds busy threads and lets them go. A collection may begin in between.

using RustLowering
using Test

const LIBRARY = joinpath(mktempdir(), "stopped_world.so")
run(`cc -O1 -shared -fPIC -o $LIBRARY $(joinpath(@__DIR__, "stopped_world.c"))`)

count_of(address) = unsafe_load(address, :monotonic)

# One that answers slowly makes the scout hold the others for longer.
@noinline function step(microseconds)
    GC.safepoint()
    unsafe_modify!(cglobal((:steps, LIBRARY), Int), +, 1, :monotonic)
    microseconds > 0 && @ccall usleep(microseconds::Cuint)::Cint
end

work(is_over, microseconds) = while !is_over[]
    step(microseconds)
end

@testset "no thread that was held runs during a collection" begin
    is_over = Threads.Atomic{Bool}(false)
    callers = [@async with_timeout(() -> work(is_over, us), 1000; grace = 1) for us in (0, 500)]
    timedwait(() -> count_of(cglobal((:steps, LIBRARY), Int)) > 10^6, 60)
    callback = cglobal((:before_collection, LIBRARY))
    @ccall jl_gc_set_cb_pre_gc(callback::Ptr{Cvoid}, 1::Cint)::Cvoid
    while count_of(cglobal((:collections, LIBRARY), Int)) < 300
        GC.gc(false)
        sleep(0.003rand())
    end
    is_over[] = true
    foreach(wait, callers)
    @test count_of(cglobal((:disturbed, LIBRARY), Int)) == 0
end
