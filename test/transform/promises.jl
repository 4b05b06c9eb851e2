# What holds when an added check throws, and where a request waits.

include("common.jl")

using RustLowering: obstacle_here

RustLowering.autocancel!(true)

const OPAQUE = Ref{Any}(() -> 0)

# Without checks, inference would remove each of these handlers.
function own_loop(n, cleaned)
    x = UInt(1)
    try
        for i in 1:n
            x = isodd(x) ? scramble(x) : x ÷ 3 + i % UInt
        end
    finally
        cleaned[] = true
    end
    return x
end

inlined_loop(n, cleaned) = try
    @inline spin(n)
finally
    cleaned[] = true
end

called_loop(n, cleaned) = try
    @noinline spin(n)
finally
    cleaned[] = true
end

function storing_loop(n, cleaned)
    try
        for i in 1:n
            cleaned[] = false
            Base.donotdelete(i)
        end
    finally
        cleaned[] = true
    end
end

@testset "$f runs its finally block" for f in (own_loop, inlined_loop, called_loop, storing_loop)
    f(1, Ref(false))
    for job in (cleaned -> f(FOREVER[], cleaned), cleaned -> @inline f(FOREVER[], cleaned))
        cleaned = Ref(true)
        @test stops(() -> (cleaned[] = false; job(cleaned)))
        @test cleaned[]
    end
end

function counting(n, seen)
    x, rounds = UInt(1), 0
    try
        for _ in 1:n
            rounds += 1
            seen[] = rounds
            x += spin(1000)
        end
    catch error
        return error isa CancellationRequest && rounds == seen[]
    end
    return x
end

function changes_type(n)
    state = 1
    try
        OPAQUE[]()
        state = "later"
        Base.donotdelete(spin(n))
    catch
        return state
    end
    return n
end

@noinline throws_one_kind(n) = n < 0 ? throw(DivideError()) : n

function tells_exceptions_apart(n)
    try
        Base.donotdelete(spin(throws_one_kind(n)))
    catch error
        return error isa DivideError ? :divide : :other
    end
    return :none
end

Base.@constprop :aggressive @noinline function recovers(k, n)
    try
        k < 0 && OPAQUE[]()
        return spin(n) % Int
    catch
        return "recovered"
    end
end

@testset "a catch block sees the exception and the variables" begin
    late(f) = something(outcome(f, 0.1).result)
    @test late(() -> counting(FOREVER[], Ref(0))) === true
    @test late(() -> changes_type(FOREVER[])) == "later"
    @test late(() -> tells_exceptions_apart(FOREVER[])) === :other
    @test late(() -> (recovers(3, FOREVER[]), 1)) == ("recovered", 1)
end

const OPEN = Ref(0)

mutable struct Resource
    value::UInt
end

function with_resource(n)
    resource = finalizer(_ -> OPEN[] -= 1, Resource(1))
    OPEN[] += 1
    for _ in 1:n
        resource.value = scramble(resource.value)
    end
    return resource.value
end

@testset "no finalizer is lost" begin
    with_resource(1)
    @test all(_ -> stops(() -> with_resource(FOREVER[]), 0.005), 1:5)
    GC.gc()
    GC.gc()
    @test OPEN[] == 0
end

function closes(io)
    try
        foreach(OPAQUE[], ())
        for _ in eachline(io)
            OPAQUE[]()
        end
    finally
        close(io)
    end
end

@cancellable marked_closes(io) = try
    hang()
finally
    close(io)
end

@testset "the check at the entry of $f does not skip its try" for f in (closes, marked_closes)
    io = IOBuffer("line\n"^100)
    @test_throws CancellationRequest under(() -> invokelatest(f, io), cancelled_source())
    @test !isopen(io)
end

mutable struct Counter
    taken::Int
end
Base.iterate(counter::Counter, _ = nothing) = counter.taken == FOREVER[] ?
    nothing :
    (counter.taken += 1, nothing)

function drain(source, last)
    for item in source
        last[] = item
    end
end

@cancellable function marked_drain(source, last)
    for item in source
        last[] = item
    end
end

@testset "an item that $f took reaches the body" for f in (drain, marked_drain)
    for _ in 1:10
        counter, last = Counter(0), Ref(0)
        @test stops(() -> f(counter, last), 0.002)
        @test last[] == counter.taken

        numbers, last = Iterators.Stateful(1:FOREVER[]), Ref(0)
        @test stops(() -> f(numbers, last), 0.002)
        @test popfirst!(numbers) == last[] + 1

        channel, last = Channel{Int}(Inf), Ref(0)
        foreach(item -> put!(channel, item), 1:50_000)
        @test stops(() -> f(channel, last), 0.0005)
        @test last[] == 50_000 || take!(channel) == last[] + 1

        io, last = IOBuffer(join(1:200_000, '\n')), Ref("0")
        outcome(() -> f(eachline(io), last), 0.001)
        @test eof(io) || parse(Int, readline(io)) == parse(Int, last[]) + 1
    end
end

compare(a, b) = (OPAQUE[](); Cint(a - b))

function qsort!(numbers)
    callback = @cfunction(compare, Cint, (Ref{Cint}, Ref{Cint}))
    @ccall qsort(
        numbers::Ptr{Cint},
        length(numbers)::Csize_t,
        4::Csize_t,
        callback::Ptr{Cvoid},
    )::Cvoid
end

const PLACES = (
    lock = f -> lock(f, ReentrantLock()),
    protected = disable_sigint,
    foreign_caller = f -> (OPAQUE[] = f; qsort!(Cint[2, 1])),
    cleanup = f -> try
        invokelatest(identity, 1)
    finally
        f()
    end,
)

@testset "a request waits for $reason" for (reason, place) in pairs(PLACES)
    seen, source = Ref{Any}(), CancellationTokenSource()
    inside() = (cancel!(source); Base.donotdelete(spin(FOREVER[] % 10^5)); seen[] = obstacle_here())
    @test_throws CancellationRequest under(() -> (place(inside); hang()), source)
    @test seen[] === reason
end
OPAQUE[] = () -> 0

@testset "what was held before the limit does not count" begin
    @test with_timeout(obstacle_here, 100) === nothing
    for place in (PLACES.lock, PLACES.protected, PLACES.cleanup), work in (hang, () -> sleep(1000))
        result = Ref{Any}()
        place(() -> result[] = outcome(work))
        @test is_stop(result[])
    end
end

@testset "a wait under a lock obeys the same rule as a check" begin
    slept = Ref(false)
    @test stops(() -> (lock(() -> (sleep(0.2); slept[] = true), ReentrantLock()); hang()), 0.1)
    @test slept[]
end

const SOURCE, STEPS = Ref{CancellationTokenSource}(), Ref(0)
work_step() = (cancel!(SOURCE[]); Base.donotdelete(spin(FOREVER[] % 10^5)); STEPS[] += 1)

const CLEANUPS = (
    plain = :(work_step(); work_step()),
    nested = :(work_step(); @lock(ReentrantLock(), OPAQUE[]()); work_step()),
    with_return = :(work_step(); FOREVER[] == 0 && return; work_step()),
    with_catch = :(
        work_step();
        try
            error("caught")
        catch
            work_step()
        end
    ),
)

@testset "a $name finally block that was entered normally finishes" for (name, block) in pairs(
        CLEANUPS,
    )
    code = :(
        try
            OPAQUE[]()
        finally
            $block
        end;
        hang()
    )
    for run in (@eval(() -> $code), () -> Core.eval(Main, code))
        SOURCE[], STEPS[] = CancellationTokenSource(), 0
        @test_throws CancellationRequest under(() -> invokelatest(run), SOURCE[])
        @test STEPS[] == 2
    end
end

@testset "a package that has begun to load is finished" begin
    folder = mktempdir()
    write(
        joinpath(folder, "Slow.jl"),
        "__precompile__(false)\nmodule Slow\nMain.work_step()\nMain.work_step()\nend",
    )
    push!(LOAD_PATH, folder)
    SOURCE[], STEPS[] = CancellationTokenSource(), 0
    @test_throws CancellationRequest under(
        () -> (Base.require(Base.PkgId("Slow")); hang()),
        SOURCE[],
    )
    @test STEPS[] == 2
end

@testset "cleanup that never ends is stopped too" begin
    @test stops(
        () -> try
            hang()
        finally
            hang()
        end,
    )
end
