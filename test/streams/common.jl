using RustLowering
using RustLowering: Tokens
using Base.ScopedValues: with
using Random
using Sockets
using Test

include("ends.jl")

const LONG = 1.0e6

clean_up_with(release::Ref{Any}) = try
    GC.safepoint()
finally
    release[]()
end
clean_up_with(Ref{Any}(Returns(nothing)))

eventually(is_done) = timedwait(is_done, 60; pollint = 0.002) === :ok

is_watched(task) = @lock Tokens.WATCHERS.lock any(
    watcher -> watcher.task === task && Tokens.is_queued(watcher),
    Iterators.flatten(values(Tokens.WATCHERS.by_handle)),
)

# Starts `f` under a limit, on a worker thread if there is one. The task's value is `f`'s, or its error.
function start_limited(@nospecialize(f); options...)
    source = CancellationTokenSource()
    task = Threads.@spawn try
        with(
            () -> with_timeout(() -> invokelatest(f), LONG; options...),
            CANCEL_TOKEN => CancellationToken(source),
        )
    catch error
        RustLowering.locks_held() == 0 ? error : :left_locked
    end
    return task, source
end

outcome(task) = eventually(() -> istaskdone(task)) ? fetch(task) : :hangs

# What `f` ends with if it is cancelled once it has blocked, so that no stop comes before the wait.
function stopped(@nospecialize(f); options...)
    task, source = start_limited(f; options...)
    eventually(() -> istaskdone(task) || (is_watched(task) && (sleep(0.02); is_watched(task)))) ||
        return :not_watched
    cancel!(source)
    return outcome(task)
end

stops(@nospecialize(f); options...) = (
    found = stopped(f; options...);
    found isa CancellationRequest || (@show(found); false)
) &&
    found.result === nothing

limited(@nospecialize(f)) = outcome(first(start_limited(f)))

# `f` under a real deadline, or `nothing` if that came first.
function within(f, seconds)
    try
        return with_timeout(f, seconds)
    catch error
        error isa CancellationRequest || rethrow()
        return nothing
    end
end
