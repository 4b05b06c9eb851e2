# Waiting for a lock.

slow_lock(original, l::ReentrantLock)::Nothing = Tokens.lock_under_limit(l) ? nothing : original(l)
divert(INSTEAD, slow_lock, STREAM_METHODS.slow_lock)

# A condition's lock is waited for to the end. Whoever takes it may owe others a notification, as a
# channel, a semaphore and `@sync` do, and the caller of `wait` will release it even after an exception.
function lock_condition(::Original, condition::Threads.Condition)::Nothing
    trylock(condition.lock) || protected(() -> lock(condition.lock))
    return nothing
end
divert(INSTEAD, lock_condition, which(lock, (Threads.Condition,)); only = Tuple{Threads.Condition})

lock_condition(::Original, f::F, condition::Threads.Condition) where {F} = @lock condition f()
divert(
    INSTEAD,
    lock_condition,
    which(lock, (Function, Threads.Condition));
    only = Tuple{Any, Threads.Condition},
)

relock(original, l::ReentrantLock, depth::UInt32)::Nothing = protected(() -> original(l, depth))
divert(INSTEAD, relock, STREAM_METHODS.relock)
