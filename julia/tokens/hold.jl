# Whether a task may be stopped here. Added checks and Base's own waits both ask `hold`.
#
# A *hold* is a reason for a request to wait. Each is something that an exception would leave broken.

const NOTHING_HELD = Situation(0)

function current_limit()::Union{Nothing, Limit{CancellationTokenSource}}
    token = CANCEL_TOKEN[]
    return token === nothing ? nothing : token.source.limit
end

function limit_source()::Union{Nothing, CancellationTokenSource}
    limit = current_limit()
    return limit === nothing ? nothing : limit.source
end

# The limit, if the running task is the one that opened it.
function own_limit(source::CancellationTokenSource)::Union{Nothing, Limit{CancellationTokenSource}}
    limit = source.limit
    return limit !== nothing && (@atomic limit.task) === current_task() ? limit : nothing
end

# Why a request of `source` must wait, or `nothing`. `own_locks` are released by the code that asks.
# Without `walks_stack` it is quick, and misses C code that has called back. Marks tell of a `finally`
# block that was entered normally. Without autocancel they are there for the sake of locks alone.
function hold(
    source::CancellationTokenSource,
    here::Situation,
    own_locks::Int,
    site::Site = ADDED;
    walks_stack::Bool = true,
    heeds_marks::Bool = AUTOCANCEL[],
)::Union{Nothing, Symbol}
    # Generators, macros and the loader run here, and their callers expect no such exception.
    here.is_in_compiler && return :compiler
    # A finalizer belongs to no task, and Julia would drop it half done.
    here.is_in_finalizer && return :finalizer
    # The event loop and the method tables have locks of the runtime's own.
    here.holds_runtime_lock && return :runtime_lock
    # The exception goes no further than the limit, so what was held before that does not count.
    limit = own_limit(source)
    start = limit === nothing ? NOTHING_HELD : limit.start
    # Its callers were compiled before autocancel's checks existed.
    site != ADDED && may_be_in_old_code(limit, here.world) && return :old_code
    # Data under a lock may be half updated, and not every `lock` has a `finally`.
    here.locks > start.locks + own_locks && return :lock
    # `disable_sigint`, or one of Base's short updates.
    here.protections > start.protections && return :protected
    # C code that has called back would lose its own locks and memory.
    walks_stack &&
        is_called_by_foreign_code(limit === nothing ? typemax(UInt) : limit.frame) &&
        return :foreign_caller
    # A `finally` block, or a `catch` block that has this request, gets time to finish.
    heeds_marks && here.cleanups > start.cleanups && return :cleanup
    return is_being_handled(source) ? :cleanup : nothing
end

# The same, and the limit keeps a reason for `waiting_requests`.
function noted_hold(
    source::CancellationTokenSource,
    here::Situation,
    own_locks::Int,
    site::Site = ADDED;
    options...,
)::Union{Nothing, Symbol}
    reason, limit = hold(source, here, own_locks, site; options...), own_limit(source)
    reason === nothing || limit === nothing || (limit.hold = reason)
    return reason
end

function is_called_by_foreign_code(frame::UInt)::Bool
    LOADED[] || return false
    addresses = Internals.own_addresses(frame)
    return @ccall LIBRARY.rl_jl_is_called_by_foreign_code(
        addresses::Ptr{Ptr{Cvoid}},
        length(addresses)::Csize_t,
    )::Bool
end

function is_being_handled(source::CancellationTokenSource)::Bool
    Internals.is_handling_exception() && iscancelled(source) || return false
    origin = cancellation_request(source).origin
    for entry in current_exceptions(; backtrace = false)
        request = request_in(entry.exception)
        request !== nothing && request.origin === origin && return true
    end
    return false
end

# Distributed's `RemoteException`, once that is loaded. A method for it would invalidate the callers.
const REMOTE_EXCEPTION = Ref{Type}(Union{})

# The request that `error` is, or only wraps.
function request_in(@nospecialize(error))::Union{Nothing, CancellationRequest}
    error isa CancellationRequest && return error
    error isa TaskFailedException && return request_in(error.task.result)
    error isa Union{LoadError, InitError} && return request_in(error.error)
    error isa CapturedException && return request_in(error.ex)
    error isa REMOTE_EXCEPTION[] && return request_in(getfield(error, :captured))
    error isa CompositeException || return nothing
    found = nothing
    for part in error.exceptions
        found = request_in(part)
        found === nothing && return nothing
    end
    return found
end

"""
    obstacle_here() -> Union{Nothing, Symbol}

Why a request would have to wait at an added check in the caller: `:lock`, `:protected`, `:cleanup`,
`:finalizer`, `:foreign_caller`, `:runtime_lock`, `:compiler` or `:old_code`. `nothing` if it would be thrown.
"""
function obstacle_here()::Union{Nothing, Symbol}
    token = CANCEL_TOKEN[]
    return hold(
        token === nothing ? CancellationTokenSource() : token.source,
        situation(),
        0,
        AUTOCANCEL[] ? AUTO : ADDED,
    )
end

# The time that cleanup gets, and what later cleanup gets once that has run out.
const CLEANUP_SECONDS = 1.0
const OVERRUN_CLEANUP_SECONDS = 0.01
# After this many have run out as well, cleanup gets no time.
const MOST_OVERRUNS = 100
# A longer time between two checks is taken for compilation or a collection, and is not counted.
const LONGEST_STEP_SECONDS = 0.05
# A function's first statements may lead to a `try` in its callee. So a check at an entry lets this
# many pass, and stops only what really recurses.
const ENTRIES_TO_PASS = 3

# What one task has been allowed since a request was last thrown in it.
mutable struct Allowance
    const source::CancellationTokenSource
    entries::Int
    seconds::Float64
    last_check::UInt64
    overruns::Int
end

function allowance(source::CancellationTokenSource)::Allowance
    storage = task_local_storage()
    known = get(storage, Allowance, nothing)
    known isa Allowance && known.source === source && return known
    return storage[Allowance] = Allowance(source, 0, CLEANUP_SECONDS, 0, 0)
end

function is_stoppable_at(site::Site, source::CancellationTokenSource, here::Situation)::Bool
    reason = noted_hold(source, here, 0, site)
    # Without autocancel, only the program's own `@cancellable` code could be cut short.
    reason === :cleanup && AUTOCANCEL[] && has_overrun!(allowance(source)) && return true
    reason === nothing || return false
    return site != RECURSION || (allowance(source).entries += 1) > ENTRIES_TO_PASS
end

function has_overrun!(allowed::Allowance)::Bool
    now = time_ns()
    allowed.last_check == 0 ||
        (allowed.seconds -= min((now - allowed.last_check) / 1.0e9, LONGEST_STEP_SECONDS))
    allowed.last_check = now
    allowed.overruns += allowed.seconds <= 0
    return allowed.seconds <= 0
end

# The exception for a check or a wait that has decided to throw.
function request_to_throw(source::CancellationTokenSource)::CancellationRequest
    note_thrown(source)
    return cancellation_request(source)
end

function note_thrown(source::CancellationTokenSource)::Nothing
    limit = own_limit(source)
    limit === nothing || ((limit.has_thrown, limit.hold) = (true, nothing))
    storage = current_task().storage
    allowed = storage === nothing ? nothing : get(storage::IdDict{Any, Any}, Allowance, nothing)
    allowed isa Allowance || return nothing
    allowed.seconds = allowed.overruns == 0 ?
        CLEANUP_SECONDS :
        allowed.overruns <= MOST_OVERRUNS ? OVERRUN_CLEANUP_SECONDS : 0.0
    allowed.last_check = 0
    return nothing
end
