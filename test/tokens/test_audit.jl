# The audit's verdicts on real compiled frames. `probe` stands in for an added point: inference
# believes that it cannot throw.

using Base.ScopedValues: ScopedValue, with

RustLowering.keep_thunk_sources()

const VERDICT = Ref{Any}(:unset)

Base.@assume_effects :nothrow @noinline function probe()
    VERDICT[] = RustLowering.obstacle_here()
    return 1
end

function verdict(f)
    VERDICT[] = :unset
    with_timeout(f, Inf)
    return VERDICT[]
end

# For top-level code, which Julia compiles only if it has a loop.
verdict_of(code) = verdict(() -> Core.eval(@__MODULE__, code))

const SINK = Ref(0)
const OPAQUE = Ref{Any}(() -> 0)
@noinline throws_anything() = (OPAQUE[](); 0)
@noinline throws_one_kind(n) = n < 0 ? throw(DivideError()) : n
@noinline cleanup() = SINK[] += 1

@testset "ordinary callers" begin
    @test verdict(probe) === nothing
    @test verdict(() -> map(_ -> probe(), [1, 2])) === nothing
    @test verdict(() -> [probe() for _ in 1:3]) === nothing
    @test verdict(() -> [probe() for i in 1:3 if isodd(i)]) === nothing
    @test verdict(() -> sum(_ -> probe(), 1:3)) === nothing
    @test verdict(() -> sum(probe() for _ in 1:3)) === nothing
    @test verdict(() -> (_ -> probe()).([1, 2])) === nothing
    @test verdict(() -> foreach(_ -> probe(), (1, 2))) === nothing
    @test verdict(() -> get!(probe, Dict{Int, Int}(), 1)) === nothing
    @test verdict(() -> with(probe, ScopedValue(1) => 2)) === nothing
    @test verdict(() -> @elapsed probe()) === nothing
    @test verdict(() -> @timed probe()) === nothing
    @test verdict(() -> redirect_stdout(() -> @time(probe()), devnull)) === nothing
    @test verdict(() -> fetch(Threads.@spawn probe())) === nothing
    @test verdict(() -> @sync @async probe()) === nothing
    @test verdict(
        () -> Threads.@threads(
            for _ in 1:1
                probe()
            end,
        ),
    ) ===
        nothing
    @test verdict(() -> collect(Channel(channel -> put!(channel, probe())))) === nothing
    @test verdict(() -> interruptible(probe)) === nothing
    @test verdict(
        () -> @testset(
            "inner",
            begin
                @test probe() == 1
            end,
        ),
    ) ===
        nothing
end

@testset "the whole stack of a script" begin
    script = """
    using RustLowering
    RustLowering.keep_thunk_sources()
    f() = print(RustLowering.obstacle_here(), " ")
    f()
    for _ in 1:1; f(); end
    wait(Threads.@spawn f())
    """
    mktemp() do path, _
        write(path, script)
        @test run_julia(`$path`).output == "nothing "^3
    end
end

function finally_removed()
    try
        probe()
    finally
        cleanup()
    end
end

@noinline function finally_kept()
    try
        throws_anything()
        probe()
    finally
        cleanup()
    end
end

function after_removed_try()
    try
        cleanup()
    finally
        cleanup()
    end
    return probe()
end

@noinline quiet_callee() = probe()
@noinline catch_removed_far_away() = try
    quiet_callee()
catch
    0
end

@testset "removed handlers" begin
    @test verdict(finally_removed) === :removed_handler
    @test verdict(() -> @noinline finally_removed()) === :removed_handler
    @test verdict(catch_removed_far_away) === :removed_handler
    @test verdict(
        () -> @timed try
            probe()
        finally
            cleanup()
        end
    ) ===
        :removed_handler
    @test verdict(finally_kept) === nothing
    each_round() = @testset "inner" for _ in 1:1
        probe()
    end
    @test verdict(each_round) === :removed_handler
    @test verdict(() -> @test_nowarn probe()) === :removed_handler
    in_test() = @test probe() isa Int
    @test verdict(in_test) === nothing
    @test verdict(after_removed_try) === nothing
    @test verdict(
        () -> try
            invokelatest(probe)
        finally
            cleanup()
        end,
    ) ===
        nothing
    # What is outside a time limit knows that it throws.
    @test verdict(
        () -> try
            with_timeout(probe, Inf)
        finally
            cleanup()
        end,
    ) ===
        nothing
end

function stale(n)
    state = 1
    try
        throws_anything()
        state = "later"
        probe()
    catch
        return state
    end
    return n
end

function fresh(n)
    total = 0
    try
        for i in 1:n
            throws_anything()
            total += i
            probe()
        end
    catch error
        return error isa CancellationRequest ? total : -1
    end
    return total
end

function unread(n)
    try
        throws_one_kind(n)
        scratch = "later"
        probe()
        SINK[] = length(scratch)
    catch error
        cleanup()
    end
    return n
end

function narrow(n)
    try
        throws_one_kind(n)
        probe()
    catch error
        return error isa CancellationRequest ? 1 : 2
    end
    return 0
end

function tied(y)
    x = OPAQUE[]()
    is_int = x isa Int
    try
        throws_anything()
        is_int = y
        probe()
    catch
        return is_int && x isa Int
    end
    return false
end

@testset "what a handler sees" begin
    @test verdict(() -> stale(SINK[])) === :stale_variable
    @test verdict(() -> fresh(SINK[] + 1)) === nothing
    @test verdict(() -> unread(SINK[])) === nothing
    @test verdict(() -> narrow(SINK[])) === :exception_type
    @test verdict(() -> tied(SINK[] > 0)) === :stale_variable
end

Base.@constprop :aggressive @noinline function recovers(n)
    try
        n < 0 && throws_anything()
        probe()
        return n
    catch
        return "recovered"
    end
end

@testset "what a caller expects" begin
    @test verdict(() -> recovers(SINK[])) === nothing
    # For a constant, inference finds that the `catch` is dead and the result an `Int`.
    @test verdict(() -> recovers(3) + 1) === :result_type
end

struct Key
    id::Int
end
Base.hash(key::Key, seed::UInt) = hash(key.id + probe(), seed)

compare(a, b) = Cint(probe() * (a - b))

function qsort!(numbers)
    callback = @cfunction(compare, Cint, (Ref{Cint}, Ref{Cint}))
    @ccall qsort(
        numbers::Ptr{Cint},
        length(numbers)::Csize_t,
        4::Csize_t,
        callback::Ptr{Cvoid},
    )::Cvoid
end

@testset "callbacks in the middle of an update" begin
    @test verdict(() -> sort!([3, 1, 2]; by = x -> x + probe())) === :base_update
    @test verdict(() -> filter!(x -> x > probe(), [3, 1, 2])) === :base_update
    @test verdict(() -> Dict{Key, Int}()[Key(1)] = 1) === :base_update
    @test verdict(() -> sort!([3, 1, 2]; by = x -> invokelatest(probe))) === :base_update
    @test verdict(() -> qsort!(Cint[3, 1, 2])) === :foreign_frame
end

@testset "top-level code" begin
    @test verdict_of(
        :(
            try
                probe()
            finally
                cleanup()
            end
        ),
    ) ===
        nothing
    @test verdict_of(
        :(
            for _ in 1:1
                probe()
            end
        ),
    ) ===
        nothing
    @test verdict_of(:(@timed probe())) === nothing
    @test verdict_of(:(@timed global uninferred = probe())) === nothing
    @test verdict_of(
        :(
            @testset(
                "inner",
                for _ in 1:1
                    @test(probe() == 1)
                end,
            )
        ),
    ) ===
        nothing
    @test verdict_of(
        :(
            for _ in 1:1
                try
                    probe()
                finally
                    cleanup()
                end
            end
        ),
    ) ===
        :removed_handler
    @test verdict_of(
        :(
            for _ in 1:1
                finally_removed()
            end
        ),
    ) ===
        :removed_handler
    @test verdict_of(
        :(
            for _ in 1:1
                finally_kept()
            end
        ),
    ) ===
        nothing
end
