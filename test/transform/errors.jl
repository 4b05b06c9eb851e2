# What the caller of a limit gets, and what it can learn about a request that waits.

include("common.jl")

using RustLowering: waiting_requests

RustLowering.autocancel!(true)

const SCRIPT = tempname()
write(SCRIPT, "Main.hang()")

const WRAPPERS = (
    include = () -> Base.include(Module(), SCRIPT),
    include_string = () -> include_string(Module(), "Main.hang()"),
    asyncmap = () -> asyncmap(_ -> hang(), 1:3),
    bound_channel = () -> take!(Channel(_ -> hang())),
    sync = () -> @sync(
        for _ in 1:3
            @async hang()
        end,
    ),
    fetch = () -> fetch(Threads.@spawn hang()),
    nested = () -> @sync(@async(fetch(Threads.@spawn Base.include(Module(), SCRIPT)))),
)

@testset "the request itself comes out of $name" for (name, work) in pairs(WRAPPERS)
    result = outcome(work, 0.2)
    @test is_stop(result) && result.reason === :timeout
end

function swallows(caught)
    while true
        try
            hang()
        catch
            caught[] += 1
        end
    end
end

retries() = try
    hang()
catch
    retries()
end

@testset "code that catches everything is stopped again" begin
    caught = Ref(0)
    @test stops(() -> swallows(caught))
    @test caught[] >= 1
    @test stops(retries)
    @test stops(
        () -> while true
            try
                swallows(caught)
                sleep(1000)
            catch
            end
        end,
    )
    @test stops(
        () -> while true
            try
                sleep(1000)
            catch
            end
        end,
    )
end

const RELEASED = Threads.Atomic{Bool}(false)

@noinline function until_released()
    while !RELEASED[]
        GC.safepoint()
    end
end

@noinline function read_byte(descriptor)
    @ccall gc_safe = true read(descriptor::Cint, Ref(0x00)::Ptr{UInt8}, 1::Csize_t)::Cssize_t
end

const PIPE = let ends = Cint[0, 0]
    @ccall pipe(ends::Ptr{Cint})::Cint
    ends
end

const OBSTACLES = (
    lock = (() -> lock(until_released, ReentrantLock()), :until_released),
    shield = (() -> with(until_released, CANCEL_TOKEN => nothing), :until_released),
    foreign_call = (() -> read_byte(PIPE[1]), :read_byte),
)

@testset "a request that waits for a $reason says so" for (reason, (work, place)) in pairs(
        OBSTACLES,
    )
    RELEASED[] = false
    started = Threads.Atomic{Bool}(false)
    task = Threads.@spawn outcome(() -> (started[] = true; work()), 0.1)
    function is_reported()
        found = waiting_requests(0.1)
        return length(found) == 1 &&
            found[1].reason === reason &&
            any(frame -> frame.func === place, found[1].stack)
    end
    @test timedwait(is_reported, 60) === :ok
    @test only(waiting_requests(0.1)).task === task
    @test occursin(
        "has not stopped, because",
        repr(MIME("text/plain"), only(waiting_requests(0.1))),
    )
    @test isempty(waiting_requests(1000))
    RELEASED[] = true
    reason === :foreign_call && @ccall write(PIPE[2]::Cint, "x"::Cstring, 1::Csize_t)::Cssize_t
    @test fetch(task) isa CancellationRequest
    @test isempty(waiting_requests(0))
end
