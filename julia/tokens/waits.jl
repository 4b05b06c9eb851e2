# Base's blocking operations, with a token as their last argument. Each throws a
# `CancellationRequest` if the token is cancelled before the operation has happened, and then leaves
# everything as it was.

# Runs `block`, which waits on `condition` at most once. The caller holds the condition's lock.
function wait_once(block::F, condition::GenericCondition, token::Cancellable) where {F}
    watcher = watch(source_of(token), condition, 0.0)
    try
        throw_if_cancelled(token)
        return block()
    finally
        end_watch(watcher)
    end
end

# A limit ends the wait too, whatever the token is.
function wait_once(condition::LockedCondition, token::CancellationToken)
    limit = current_limit()
    is_other = limit !== nothing && limit.source !== token.source
    block() = is_other ? wait_under_limit(condition, 1) : wait_undiverted(condition)
    return wait_once(block, condition, token)
end

# julia/repairs diverts only the method without keywords.
wait_undiverted(condition::GenericCondition) = wait(condition; first = false)

function prepare_to_block(token::CancellationToken)::Nothing
    start_dispatcher()
    return throw_if_cancelled(token)
end

"""
    wait(token::CancellationToken) -> CancellationRequest

Block until `token` is cancelled, and return the request. It is not thrown.
"""
function Base.wait(token::CancellationToken)::CancellationRequest
    start_dispatcher()
    never = ThreadSynchronizer()
    try
        @lock never wait_once(never, token)
    catch error
        error isa CancellationRequest && iscancelled(token) || rethrow()
    end
    return cancellation_request(token)
end

"""
    sleep(seconds, token::CancellationToken)

Like `sleep(seconds)`, but throws a [`CancellationRequest`](@ref) once `token` is cancelled.
"""
function Base.sleep(seconds::Real, token::CancellationToken)::Nothing
    seconds >= 0 || throw(ArgumentError("cannot sleep for $seconds seconds"))
    seconds > LONGEST_LIMIT && throw(wait(token))
    prepare_to_block(token)
    timer = Timer(seconds)
    try
        @lock timer.cond (@atomic timer.set) || wait_once(timer.cond, token)
    finally
        finalize(timer) # Unlike `close`, this does not wait for the event loop.
    end
    return nothing
end

"""
    wait(x, token::CancellationToken)

Like `wait(x)` for a `Task`, a `Channel`, an `Event` or a `Threads.Condition`, but throws a
[`CancellationRequest`](@ref) once `token` is cancelled. A task that was waited for goes on.
"""
function Base.wait(task::Task, token::CancellationToken; throw::Bool = true)::Nothing
    prepare_to_block(token)
    if !istaskdone(task) && task !== current_task()
        done = task.donenotify::ThreadSynchronizer
        @lock done while !istaskdone(task)
            wait_once(done, token)
        end
    end
    return wait(task; throw)
end

function Base.wait(condition::Threads.Condition, token::CancellationToken)
    start_dispatcher()
    return wait_once(condition, token)
end

Base.wait(event::Base.Event, token::CancellationToken)::Nothing = lock(event.notify.lock, token) do
    wait_once(() -> wait(event), event.notify, token)
end

function Base.wait(channel::Channel, token::CancellationToken)::Nothing
    return lock(channel.cond_take.lock, token) do
        while !isready(channel)
            check_channel_state(channel)
            wait_once(channel.cond_wait, token)
        end
    end
end

"""
    fetch(x, token::CancellationToken)

Like `fetch(x)` for a `Task` or a `Channel`, but throws a [`CancellationRequest`](@ref) once `token`
is cancelled.
"""
Base.fetch(task::Task, token::CancellationToken) = (wait(task, token); fetch(task))

Base.fetch(channel::Channel, token::CancellationToken) = lock(channel.cond_take.lock, token) do
    isbuffered(channel) && await_item(channel, token)
    fetch(channel)
end

function await_item(channel::Channel, token::CancellationToken)::Nothing
    while isempty(channel.data) && isopen(channel)
        wait_once(channel.cond_take, token)
    end
    return nothing
end

"""
    take!(channel, token::CancellationToken)

Like `take!(channel)`, but throws a [`CancellationRequest`](@ref) once `token` is cancelled. Then it
has taken nothing.
"""
Base.take!(channel::Channel, token::CancellationToken) = lock(channel.cond_take.lock, token) do
    isbuffered(channel) || return wait_once(() -> take!(channel), channel.cond_take, token)
    await_item(channel, token)
    take!(channel)
end

"""
    put!(channel, value, token::CancellationToken)

Like `put!(channel, value)`, but throws a [`CancellationRequest`](@ref) once `token` is cancelled.
Then it has put nothing.
"""
function Base.put!(channel::Channel{T}, value, token::CancellationToken) where {T}
    item = convert(T, value)
    lock(channel.cond_take.lock, token) do
        await_room(channel, token)
        isbuffered(channel) ? put!(channel, item) : notify(channel.cond_take, item, false, false)
    end
    return item
end

function await_room(channel::Channel, token::CancellationToken)::Nothing
    buffered = isbuffered(channel)
    _increment_n_avail(channel, 1) # As in Base, a blocked offer makes the channel ready.
    try
        while buffered ? length(channel.data) == channel.sz_max : isempty(channel.cond_take)
            check_channel_state(channel)
            buffered || notify(channel.cond_wait)
            wait_once(channel.cond_put, token)
        end
    finally
        _increment_n_avail(channel, -1)
    end
    return check_channel_state(channel)
end

"""
    lock(l, token::CancellationToken)
    lock(f, l, token::CancellationToken)

Like `lock(l)` and `lock(f, l)` for a `ReentrantLock` or a `SpinLock`, but throws a
[`CancellationRequest`](@ref) once `token` is cancelled. Then the lock is not held.
"""
function Base.lock(l::ReentrantLock, token::CancellationToken)::Nothing
    prepare_to_block(token)
    contended = LOCKED_BIT | PARKED_BIT
    # `unlock` wakes only one task, so that one tries the lock before it looks at its token.
    while !trylock(l)
        @lock l.cond_wait begin
            @atomicreplace l.havelock LOCKED_BIT => contended
            (@atomic l.havelock) == contended && wait_once(l.cond_wait, token)
        end
    end
    return nothing
end

function Base.lock(l::Threads.SpinLock, token::CancellationToken)::Nothing
    while true
        throw_if_cancelled(token)
        trylock(l) && return nothing
        @ccall jl_cpu_suspend()::Cvoid
        GC.safepoint()
    end
end

function Base.lock(
    f::F,
    l::Union{ReentrantLock, Threads.SpinLock},
    token::CancellationToken,
) where {F}
    lock(l, token)
    try
        return f()
    finally
        unlock(l)
    end
end

"""
    Base.acquire(semaphore, token::CancellationToken)

Like `Base.acquire(semaphore)`, but throws a [`CancellationRequest`](@ref) once `token` is cancelled.
Then it holds no permit.
"""
function Base.acquire(semaphore::Base.Semaphore, token::CancellationToken)::Nothing
    return lock(semaphore.cond_wait.lock, token) do
        while semaphore.curr_cnt >= semaphore.sem_size
            wait_once(semaphore.cond_wait, token)
        end
        Base.acquire(semaphore)
    end
end
