# What the transform remembers, and the lock over it.

@enum Level::UInt8 UNTOUCHED DIVERTED CHECKED

# Additions that a method gets only once a survey has shown that it needs them.
const CHECKS_ENTRY = 0x01
const IS_PROTECTED = 0x02

# The state of a method's source under autocancel.
mutable struct Rewrite
    # What it was without checks, if it is different now.
    original::Union{Nothing, StoredSource}
    extras::UInt8
    has_checks::Bool
    # The time of the last change, or zero.
    stamp::Int
end

mutable struct State
    @atomic level::Level
    # Time, counted in rewrites.
    @atomic clock::Int
    # The first world in which the package's functions exist. The transform runs in it.
    world::UInt
    # Whether a package has brought code that has no stand-ins yet.
    @atomic is_behind::Bool
    # Whether all code needs checks, since a test set may come under a limit at any statement.
    @atomic is_always_needed::Bool
    const lock::Threads.SpinLock
    @atomic holder::Union{Nothing, Task}
    # A key is a method, or an instance of a generated function.
    const rewrites::IdDict{Any, Rewrite}
    # The time at which each method was diverted.
    const diverted::IdDict{Method, Int}
    # The time at which inference began, for code that we have seen inferred.
    const stamps::IdDict{CodeInstance, Int}
    # Code that a survey has found to be up to date, with whether it reaches a check.
    const current::IdDict{CodeInstance, Bool}
    # Code that reaches a diverted method, and was compiled before the divert.
    const undiverted::IdSet{CodeInstance}
    # Code that has not been surveyed, and may put itself under a token.
    const entering::IdSet{CodeInstance}
    const stand_ins::IdDict{CodeInstance, CodeInstance}
    # The last time at which code of each instance was retired.
    const retired::IdDict{MethodInstance, Int}
end

const STATE = State(
    UNTOUCHED,
    0,
    typemax(UInt),
    false,
    false,
    Threads.SpinLock(),
    nothing,
    IdDict(),
    IdDict(),
    IdDict(),
    IdDict(),
    IdSet{CodeInstance}(),
    IdSet{CodeInstance}(),
    IdDict(),
    IdDict(),
)

level()::Level = @atomic STATE.level

tick!()::Int = @atomic STATE.clock += 1

holds_state()::Bool = (@atomic STATE.holder) === current_task()

# A spin lock, because inference may not yield. `f` runs no code of a program's.
function with_state(f::F) where {F}
    take_state()
    try
        return f()
    finally
        release_state()
    end
end

# Julia may run `with_state` uninferred, and then each call in it may enter inference. None may do so
# while the lock is held and has no holder.
@noinline function take_state()::Nothing
    lock(STATE.lock)
    @atomic STATE.holder = current_task()
    return nothing
end

@noinline function release_state()::Nothing
    @atomic STATE.holder = nothing
    return unlock(STATE.lock)
end
