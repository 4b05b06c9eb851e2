# The cost of `cancel!` as the number of tasks grows, and of tokens and time limits in use.

using RustLowering

include("support.jl")

# The time from `cancel!` until `count` blocked tasks have all ended.
function cancel_blocked(block::F, count::Int)::Float64 where {F}
    root, channel = CancellationTokenSource(), Channel{Int}(1)
    blocked = Threads.Atomic{Int}(0)
    tasks = map(1:count) do _
        token = CancellationToken(CancellationTokenSource(root))
        Threads.@spawn try
            Threads.atomic_add!(blocked, 1)
            block(channel, token)
        catch error
            error isa CancellationRequest || rethrow()
        end
    end
    timedwait(() -> blocked[] == count, 60; pollint = 0.001)
    sleep(0.005)
    return without_collections(() -> (cancel!(root); foreach(wait, tasks)))
end

function cancel_children(count::Int)::Float64
    root = CancellationTokenSource()
    children = [CancellationTokenSource(root) for _ in 1:count]
    return GC.@preserve children without_collections(() -> cancel!(root))
end

function without_collections(job::Function)::Float64
    GC.gc(false)
    GC.enable(false)
    time = seconds(job)
    GC.enable(true)
    return time
end

function scaling(case::String, measure::Function)::Tuple
    few, many = median.(interleaved(() -> measure(500), () -> measure(5000); rounds = 15))
    return (case, time_text(few), time_text(many), ratio_text(many / few), "about 10x")
end

print_table(
    "`cancel!` on ten times as many tasks",
    ("each task has a child source, and", "500", "5000", "ratio", "target"),
    [
        scaling("is not blocked (the call alone)", cancel_children),
        scaling("waits for its token", count -> cancel_blocked((_, token) -> wait(token), count)),
        scaling("takes from one channel", count -> cancel_blocked(take!, count)),
    ],
)

# How long after its deadline a wait has ended.
function lateness(wait_for::Function)::Float64
    started = time_ns()
    try
        wait_for(0.005)
    catch error
        error isa CancellationRequest || rethrow()
    end
    return (time_ns() - started) / 1.0e9 - 0.005
end

const CALLS = 10_000
const UNRELATED = Base.ScopedValues.ScopedValue(0)

let
    plain, limited = best_times(
        () -> foreach(i -> Base.ScopedValues.with(() -> UNRELATED[], UNRELATED => i), 1:CALLS),
        () -> foreach(_ -> with_timeout(() -> UNRELATED[], 100), 1:CALLS),
    )
    timer, with_token, unaware = median.(interleaved(
        () -> lateness(sleep),
        () -> lateness(time -> with_timeout(() -> sleep(100, CANCEL_TOKEN[]), time)),
        () -> lateness(time -> with_timeout(() -> sleep(100), time));
        rounds = 101,
    ))
    print_ratios(
        "Time limits",
        [
            ("a call that is in time, beside `with`", plain / CALLS, limited / CALLS, nothing),
            ("lateness of `sleep(100, token)`, beside a `Timer`'s", timer, with_token, nothing),
            ("lateness of `sleep(100)`, beside a `Timer`'s", timer, unaware, nothing),
        ],
    )
end
