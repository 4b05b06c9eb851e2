using Base.ScopedValues: with
using Random: Xoshiro, randsubseq
using RustLowering: cancellation_request, source_census, source_handle

c_cancel(handle) = @ccall rustlowering_cancel(handle::UInt64)::Bool
c_is_cancelled(handle) = @ccall rustlowering_is_cancelled(handle::UInt64)::Bool

@testset "a source and its tokens" begin
    source = CancellationTokenSource()
    token = CancellationToken(source)
    @test !iscancelled(source) && !iscancelled(token) && !iscancelled(nothing)
    @test repr(token) == "CancellationToken(not cancelled)"
    @test cancel!(source)
    @test !cancel!(source)
    @test iscancelled(source) && iscancelled(token) && iscancelled(CancellationToken(source))
    @test sprint(showerror, cancellation_request(token)) == "CancellationRequest: cancelled"
    @test iscancelled(CancellationTokenSource(nothing, token))
    @test deepcopy(token).source === source
end

@testset "tasks inherit the token, and nothing shields" begin
    token = CancellationToken(CancellationTokenSource())
    with(CANCEL_TOKEN => token) do
        @test fetch(Threads.@spawn CANCEL_TOKEN[]) === token
        @test with(() -> CANCEL_TOKEN[], CANCEL_TOKEN => nothing) === nothing
    end
end

@testset "random graphs agree with reachability" begin
    random = Xoshiro(1)
    for _ in 1:50
        sources, parents = CancellationTokenSource[], Vector{Int}[]
        expected = Bool[]
        for index in 1:40
            push!(parents, randsubseq(random, 1:(index - 1), 0.06))
            push!(sources, CancellationTokenSource(sources[parents[end]]...))
            push!(expected, false)
            if rand(random) < 0.15
                chosen = rand(random, 1:index)
                cancel!(sources[chosen])
                expected[chosen] = true
            end
            foreach(i -> expected[i] |= any(expected[parents[i]]), 1:index)
            @assert c_is_cancelled.(source_handle.(sources)) == expected
        end
        @test iscancelled.(sources) == expected
    end
end

@noinline chain(root, length) = foldl(
    (parent, _) -> CancellationTokenSource(parent),
    1:length;
    init = root,
)

@testset "a request passes through sources that nobody holds" begin
    root = CancellationTokenSource()
    leaf = chain(root, 100_000)
    GC.gc()
    cancel!(root)
    @test iscancelled(leaf)
    @test cancellation_request(leaf).reason === :cancelled
end

@noinline short_lived(parent, count) = [
    source_handle(CancellationTokenSource(parent))
    for _ in 1:count
]

@testset "a million short-lived children leak nothing" begin
    parent = CancellationTokenSource()
    GC.gc()
    before = source_census()
    handles = short_lived(parent, 1_000_000)
    GC.gc()
    after = source_census()
    @test after.sources <= before.sources + 1
    @test after.edges <= before.edges + 1
    # Their slots are used again, and the old handles reach none of the new sources.
    fresh = [CancellationTokenSource() for _ in 1:1000]
    @test count(c_cancel, handles[1:(end - 1)]) == 0
    @test cancel!(parent)
    @test !any(iscancelled, fresh)
    @test !any(c_cancel, [0, 1, typemax(UInt64), UInt64(1) << 32 - 1])
end

@testset "a thread that is not Julia's cancels" begin
    source = CancellationTokenSource()
    child = CancellationToken(CancellationTokenSource(source))
    waiter = Threads.@spawn wait(child)
    timedwait(() -> waiter.queue !== nothing, 60)
    thread = Ref(UInt(0))
    # The entry point takes one word, as a thread's start routine does.
    @test 0 ==
        @ccall pthread_create(
            thread::Ref{UInt},
            C_NULL::Ptr{Cvoid},
            cglobal(:rustlowering_cancel)::Ptr{Cvoid},
            source_handle(source)::UInt64,
        )::Cint
    @test fetch(waiter) isa CancellationRequest
    @ccall pthread_join(thread[]::UInt, C_NULL::Ptr{Cvoid})::Cint
end

@testset "a source in a package image gets a handle of its own" begin
    mktempdir() do folder
        write(
            joinpath(folder, "Saved.jl"),
            """
            module Saved
            using RustLowering
            const OPEN, CLOSED = CancellationTokenSource(), CancellationTokenSource()
            const CHILD = CancellationTokenSource(OPEN)
            cancel!(CLOSED)
            try with_timeout(() -> sleep(100), 0.01) catch end
            end
            """,
        )
        script = """
        using RustLowering
        others = [CancellationTokenSource() for _ in 1:10]
        pushfirst!(DEPOT_PATH, ARGS[1]); push!(LOAD_PATH, ARGS[1])
        using Saved
        @assert iscancelled(Saved.CLOSED) && !iscancelled(Saved.OPEN)
        cancel!(Saved.OPEN)
        @assert iscancelled(Saved.CHILD) && !any(iscancelled, others)
        """
        @test passes_in_child(`-e $script $folder`)
    end
end

@testset "polling and waiting work without the library" begin
    script = """
    using RustLowering
    RustLowering.LOADED[] = false
    parent = CancellationTokenSource()
    token = CancellationToken(CancellationTokenSource(parent))
    waiter = @async wait(token)
    yield()
    @assert RustLowering.source_handle(token) == 0 && !iscancelled(token)
    cancel!(parent)
    @assert iscancelled(token) && fetch(waiter) isa CancellationRequest
    request = try with_timeout(() -> sleep(100, CANCEL_TOKEN[]), 0.01) catch error; error end
    @assert request.reason === :timeout
    """
    @test passes_in_child(`-e $script`)
end
