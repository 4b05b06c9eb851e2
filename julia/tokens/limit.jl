# A *limit* is one call of `with_timeout` or `interruptible`, or one test set with a time limit.

# The parameter is `CancellationTokenSource`, which refers back to this type.
mutable struct Limit{Source}
    source::Union{Nothing, Source}
    # The task that runs it, while it is open.
    @atomic task::Union{Nothing, Task}
    # What that task held when the limit began, and where its stack ended. None of it is inside.
    start::Situation
    frame::UInt
    deadline::Union{Nothing, UInt64, Timer}
    # The last channel or semaphore at which the task passed something to or from another, and what
    # that call returned.
    partner::Any
    item::Any
    # Whether its function has been compiled and called.
    has_begun::Bool
    has_thrown::Bool
    # Why the last check let the task go on.
    hold::Union{Nothing, Symbol}
    # Its index among the open limits.
    position::Int

    Limit{Source}() where {Source} = new(
        nothing,
        nothing,
        Situation(0),
        0,
        nothing,
        nothing,
        nothing,
        false,
        false,
        nothing,
        0,
    )
end
