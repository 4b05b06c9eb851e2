# The scout holds busy threads and lets them go. A collection may begin in between.

using Libdl
using RustLowering
using Test
using Base.ScopedValues: with

const LIBRARY = joinpath(mktempdir(), "stopped_world.so")
run(`cc -O1 -shared -fPIC -o $LIBRARY $(joinpath(@__DIR__, "stopped_world.c"))`)

symbol(name, library = LIBRARY) = dlsym(dlopen(library), name)
const STEPS, COLLECTIONS, DISTURBED, VICTIM, SOURCE = Ptr{Int}.(
    symbol.((:steps, :collections, :disturbed, :victim, :source)),
)

# This hook runs last.
const IS_EXITING = Threads.Atomic{Bool}(false)
atexit(() -> IS_EXITING[] = true)

value_of(word) = unsafe_load(word, :monotonic)
switch(callback, is_on) = @ccall jl_gc_set_cb_pre_gc(
    symbol(callback)::Ptr{Cvoid},
    is_on::Cint,
)::Cvoid

# Its answer takes a while, so the scout holds the others for longer.
@noinline slow_step() = (GC.safepoint(); @ccall usleep(500::Cuint)::Cint)

# The number of collections, of 300, in which `callback` has noticed something.
function disturbances(step, callback, sign_of_life)
    foreach(word -> unsafe_store!(word, 0), (COLLECTIONS, DISTURBED))
    is_over = Threads.Atomic{Bool}(false)
    work(step) = while !is_over[]
        step()
    end
    callers = [@async with_timeout(() -> work(f), 1000; grace = 1) for f in (step, slow_step)]
    timedwait(() -> value_of(sign_of_life) != 0, 60)
    switch(callback, true)
    while value_of(COLLECTIONS) < 300
        GC.gc(false)
        sleep(0.003rand())
    end
    switch(callback, false)
    is_over[] = true
    foreach(wait, callers)
    return value_of(DISTURBED)
end

@noinline counted_step() = (GC.safepoint(); unsafe_modify!(STEPS, +, 1, :monotonic))

@testset "no thread that was held runs during a collection" begin
    @test disturbances(counted_step, :watch_steps, STEPS) == 0
end

mutable struct Tree
    below::Union{Nothing, Tree}
end

const TREE = foldl((below, _) -> Tree(below), 1:26; init = nothing)

# Its references keep a signal from suspending it, so it stops at its own safepoints.
function leaves(tree)
    below = tree.below
    GC.safepoint()
    return below === nothing ? 1 : leaves(below) + leaves(below)
end

@noinline in_region(tree) = (@cancel_check; leaves(tree))

function cancelled_step()
    source = CancellationTokenSource()
    try
        with(CANCEL_TOKEN => CancellationToken(source)) do
            unsafe_store!(VICTIM, @ccall gettid()::Cint)
            unsafe_store!(SOURCE, RustLowering.source_handle(source) % Int)
            Base.donotdelete(in_region(TREE))
        end
    catch error
        error isa CancellationRequest || rethrow()
    end
end

@testset "nor is one reset" begin
    for (variable, name) in (:cancel => :rl_jl_source_cancel, :deliveries => :rl_jl_deliveries)
        unsafe_store!(Ptr{Ptr{Cvoid}}(symbol(variable)), symbol(name, RustLowering.LIBRARY))
    end
    @test disturbances(cancelled_step, :watch_resets, SOURCE) == 0
    @test RustLowering.deliveries().resets > 0
end

# The exit must not halt the thread that collects, since it waits for the collection.
function collect_during_exit()
    while !IS_EXITING[]
        GC.safepoint()
    end
    @ccall gc_safe = true usleep(300::Cuint)::Cint
    GC.gc(false)
    wait()
end

const KEPT = finalizer(_ -> @ccall(puts("finalizers ran"::Cstring)::Cint), Ref(0))
@async with_timeout(collect_during_exit, 1000; grace = 1)
sleep(1)
switch(:linger, true)
