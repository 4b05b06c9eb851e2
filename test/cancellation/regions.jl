# What one point covers. Run with one thread, whose event loop the hot loops starve (trap 13).

include("common.jl")

fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
@noinline ping(n) = n < 2 ? n : pong(n - 1) + pong(n - 2)
@noinline pong(n) = n < 2 ? n : ping(n - 1) + ping(n - 2)

@noinline late_helper(x) = scramble(x)
@noinline early_helper(x) = scramble(x)
@noinline pair_helper(x) = (scramble(x), x, 1.0)
@noinline checked_helper(v, x) = v[x % 4 + 1] + scramble(x)

function loop_over(helper, n)
    @cancel_check
    x = UInt(n)
    for _ in 1:n
        x = helper(x)
    end
    return x
end

struct Node
    value::Any
    next::Union{Nothing, Node}
end

@noinline function build_nodes(n)
    list = nothing
    for i in 1:n
        list = Node(i, i % 1000 == 0 ? nothing : list)
    end
    return list
end

const TOTAL = Ref(0)
@noinline impure(n) = (
    for i in 1:n
        TOTAL[] = scramble(TOTAL[] % UInt) % Int
    end
)
@noinline through_impure(n) = (impure(n); n)

@testset "a region covers" begin
    @test stops_by_signal(() -> spin(FOREVER[]))
    @test stops_by_signal(() -> (n = FOREVER[] % 1000 ÷ 12; @cancel_check; fib(n)))
    @test stops_by_signal(() -> (n = FOREVER[] % 1000 ÷ 12; @cancel_check; ping(n)))
    @test stops_by_signal(() -> loop_over(late_helper, FOREVER[]))
    invokelatest(early_helper, UInt(1))
    @test stops_by_signal(() -> loop_over(early_helper, FOREVER[]))
    @test stops_by_signal(() -> loop_over(x -> pair_helper(x)[1], FOREVER[]))
    let v = UInt[1, 2, 3, 4]
        @test stops_by_signal(() -> loop_over(x -> checked_helper(v, x), FOREVER[]))
    end
    @test stops(() -> (@cancel_check; build_nodes(FOREVER[])), 0.2)
    @test published() == 0
    @test with_timeout(() -> spin(1000), 60) == foldl((x, _) -> scramble(x), 1:1000; init = UInt(1))
end

@testset "a region ends at a side effect" begin
    finished = Ref(false)
    function work(n)
        @cancel_check
        through_impure(n)
        finished[] = true
        @cancel_check
    end
    precompile(work, (Int,))
    resets = RustLowering.deliveries().resets
    @test stops(
        () -> (
            finished[] = false;
            while true
                work(FOREVER[] % 2^22)
                finished[] || error("torn")
                finished[] = false
            end
        ),
    )
    # Each call adds the same steps, so a total that is part of the way through one shows a reset.
    expected = Ref(UInt(0))
    whole_calls = Iterators.map(1:10^4) do _
        foreach(_ -> expected[] = scramble(expected[]), 1:(FOREVER[] % 2^22))
        expected[] % Int
    end
    @test TOTAL[] == 0 || TOTAL[] in whole_calls
    @test RustLowering.deliveries().resets <= resets + 1
end

@testset "points" begin
    @test_throws CancellationRequest under(() -> spin(1), cancelled_source())
    @test spin(3) == under(() -> spin(3), CancellationTokenSource())
    # Level-triggered: the request outlives the first throw.
    under(cancelled_source()) do
        @test_throws CancellationRequest spin(1)
        @test_throws CancellationRequest spin(1)
        # Trap 10.
        @test with(() -> spin(3), CANCEL_TOKEN => nothing) isa UInt
        @test_throws TaskFailedException fetch(Threads.@spawn spin(1))
    end
    source = CancellationTokenSource()
    @test_throws CancellationRequest under(() -> (spin(1); cancel!(source); spin(1)), source)
    # A collection may give a dead scope's address to a new one.
    for _ in 1:20
        under(() -> spin(1), CancellationTokenSource())
        GC.gc(false)
        @test_throws CancellationRequest under(() -> spin(1), cancelled_source())
    end
end

@testset "an explicit token" begin
    function spin_under(token, n)
        @cancel_check token
        x = UInt(1)
        for _ in 1:n
            x = scramble(x)
        end
        return x
    end
    @test_throws CancellationRequest spin_under(CancellationToken(cancelled_source()), 1)
    live = CancellationToken(CancellationTokenSource())
    @test under(() -> spin_under(live, 3), cancelled_source()) == spin(3)
    @test spin_under(nothing, 3) == spin(3)
    @test stops_by_signal() do
        token = CANCEL_TOKEN[]::CancellationToken
        with(() -> spin_under(token, FOREVER[]), CANCEL_TOKEN => nothing)
    end
    # Only the region refers to this token, while collections run.
    @test stops(0.3) do
        @cancel_check CancellationToken(CancellationTokenSource(CANCEL_TOKEN[]))
        build_nodes(FOREVER[])
    end
end

@testset "a reset leaves the frame's handlers and roots right" begin
    function guarded(n, log)
        kept, stage = [1, 2, 3], 1
        try
            stage = 2
            @cancel_check
            Base.donotdelete(build_nodes(n))
            stage = 3
        catch error
            GC.gc()
            push!(log, (stage, sum(kept), error isa CancellationRequest))
            rethrow()
        finally
            push!(log, :finally)
        end
    end
    log = []
    @test stops(() -> guarded(FOREVER[], log), 0.3)
    @test log == [(2, 6, true), :finally]
end

@noinline descend(n) = descend(n + 1) + 1
@noinline quotient(a, b) = Core.Intrinsics.sdiv_int(a, b)
@noinline throwing(v, i) = v[i]

@testset "an exception leaves no region behind (trap 5)" begin
    for (failure, work) in (
            StackOverflowError => () -> (@cancel_check; descend(FOREVER[] % 2)),
            DivideError => () -> (@cancel_check; quotient(FOREVER[], FOREVER[] - typemax(Int))),
            BoundsError =>
                let v = [1]
                    () -> (@cancel_check; throwing(v, FOREVER[]))
                end,
        )
        left = try
            work()
        catch error
            (published(), typeof(error))
        end
        @test left == (0, failure)
    end
end

@reset_safe function fill_for_ever!(v, n)
    for i in 1:n
        @inbounds v[i % 8 + 1] += i
    end
end

@testset "@reset_safe" begin
    # The first call resolves the symbol, and is covered all the same (trap 4).
    @test stops_by_signal(() -> (@cancel_check; @reset_safe @ccall "libc.so.6".pause()::Cint))
    @test stops_by_signal(() -> (@cancel_check; @reset_safe ccall(:pause, Cint, ())))
    @test (@reset_safe @ccall labs((-3)::Clong)::Clong) == 3
    let v = zeros(Int, 8)
        @test stops_by_signal(() -> (@cancel_check; fill_for_ever!(v, FOREVER[])))
    end
    # Without the assertion the call runs to its end, and no signal cuts it short.
    slept = Ref(-1)
    nap() = (@cancel_check; slept[] = @ccall usleep(300_000::Cuint)::Cint; @cancel_check)
    @test stops(nap, 0.15)
    @test slept[] == 0
    @test_throws "takes a function definition or a ccall" @macroexpand @reset_safe 1 + 1
end

@testset "finalizers (trap 2)" begin
    # They run inside the allocation of a region, hold points of their own, and are not cancelled.
    ran, threw = Ref(0), Ref(0)
    other = CancellationToken(CancellationTokenSource())
    function plant()
        finalizer(Ref(0)) do _
            try
                await_cancellation()
                spin(100)
                @cancel_check other
                ran[] += 1
            catch
                threw[] += 1
            end
        end
        return nothing
    end
    GC.gc()
    @test stops(() -> (foreach(_ -> plant(), 1:3); @cancel_check; build_nodes(FOREVER[])), 2)
    @test (ran[], threw[]) == (3, 0)
end

@testset "a point that no pass lowers is a plain poll" begin
    RustLowering.disable!("rust-cancellation")
    @eval unlowered() = (@cancel_check; 1)
    @eval @cancellable unlowered_loop(n) = (
        x = UInt(1);
        for _ in 1:n
            x = scramble(x)
        end;
        x
    )
    ir = "declare i32 @julia.cancellation_point()\ndefine i32 @f() alwaysinline {\n%r = call i32 @julia.cancellation_point()\nret i32 %r\n}"
    @eval raw_point() = Base.llvmcall(($ir, "f"), Int32, Tuple{})
    @test invokelatest(() -> unlowered() + raw_point()) == 1
    @test_throws CancellationRequest under(() -> invokelatest(unlowered), cancelled_source())
    @test_throws CancellationRequest under(() -> invokelatest(raw_point), cancelled_source())
    @test stops(() -> invokelatest(unlowered_loop, FOREVER[]))
    RustLowering.enable!("rust-cancellation")
end
