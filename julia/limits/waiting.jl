# Telling the user why a request has had no effect.

"""
    WaitingRequest

A limit that has been cancelled, and whose `task` still runs under it. `reason` is one of the answers
of [`obstacle_here`](@ref), or `:shield`, `:foreign_call`, `:blocked` or `:no_check`. `stack` is where
the task is, innermost first.
"""
struct WaitingRequest
    request::CancellationRequest
    task::Task
    reason::Symbol
    stack::Vector{StackTraces.StackFrame}
end

const REASONS = (
    lock = "it holds a lock",
    protected = "it is under `disable_sigint`, or in a short update of Base's",
    cleanup = "it is cleaning up",
    finalizer = "it is running a finalizer",
    foreign_caller = "it was called by foreign code",
    runtime_lock = "it holds a lock of Julia's runtime",
    compiler = "it is compiling or loading code",
    old_code = "it is in a function that was running before autocancel came on",
    shield = "it is shielded, or under another token",
    foreign_call = "it is in a foreign call",
    blocked = "it waits for its own tasks, or for something that no limit ends",
    no_check = "it runs code that has no checks",
    no_thread = "no thread has been free to start it",
)

"""
    waiting_requests(seconds = 1) -> Vector{WaitingRequest}

Why and where each request waits that was made at least `seconds` ago, for [`with_timeout`](@ref),
[`interruptible`](@ref) or a test set. Call it from another task.
"""
function waiting_requests(seconds::Real = 1.0)::Vector{WaitingRequest}
    found, tasks = WaitingRequest[], IdSet{Task}()
    for limit in @lock(OPEN_LIMITS_LOCK, copy(OPEN_LIMITS))
        task, source = (@atomic limit.task), source_of(limit)
        task !== nothing && iscancelled(source) && seconds_since_request(source) >= seconds ||
            continue
        # A limit inside another tells the same, and more exactly.
        task in tasks && continue
        push!(tasks, task)
        addresses = Internals.addresses_of(task)
        reason = reason_for(task, addresses)
        stack = frames_at(addresses, reason)
        push!(found, WaitingRequest(cancellation_request(source), task, reason, stack))
    end
    return found
end

function frames_at(addresses::Vector{Ptr{Cvoid}}, reason::Symbol)::Vector{StackTraces.StackFrame}
    stack = StackTraces.StackFrame[]
    foreach(address -> append!(stack, StackTraces.lookup(address)), addresses)
    filter!(frame -> frame !== StackTraces.UNKNOWN, stack)
    reason === :foreign_caller && return stack
    # Below a foreign call's own frames, those of C are Julia's runtime.
    is_in_call = reason === :foreign_call
    kept = StackTraces.StackFrame[]
    for frame in stack
        is_in_call &= frame.from_c
        (is_in_call || !frame.from_c) && push!(kept, frame)
    end
    return kept
end

function seconds_since_request(source::CancellationTokenSource)::Float64
    LOADED[] || return Inf
    return GC.@preserve source @ccall LIBRARY.rl_jl_source_seconds_cancelled(
        source_handle(source)::UInt64,
    )::Float64
end

function reason_for(task::Task, addresses::Vector{Ptr{Cvoid}})::Symbol
    scope = Internals.scope_of(task)
    token = scope === nothing ? nothing : get(scope.values, CANCEL_TOKEN, nothing)
    token isa CancellationToken && iscancelled(token) || return :shield
    limit = token.source.limit
    held = limit === nothing ? nothing : limit.hold
    held === nothing || return held
    task.queue === nothing || return :blocked
    is_foreign(address::Ptr{Cvoid}) = @ccall LIBRARY.rl_jl_is_foreign(address::Ptr{Cvoid})::Bool
    return LOADED[] && !isempty(addresses) && is_foreign(addresses[1]) ? :foreign_call : :no_check
end

function Base.show(io::IO, ::MIME"text/plain", waiting::WaitingRequest)::Nothing
    return show_obstacle(io, waiting.task, waiting.reason, waiting.stack)
end

function show_obstacle(
    io::IO,
    task::Task,
    reason::Symbol,
    stack::Vector{StackTraces.StackFrame},
)::Nothing
    print(io, task, " has not stopped, because ", REASONS[reason], isempty(stack) ? "." : ":")
    return show_frames(io, Iterators.take(stack, 12))
end

function show_frames(io::IO, frames)::Nothing
    for frame in frames
        print(io, "\n  ", frame.func, " at ", frame.file, ":", frame.line)
    end
    return nothing
end
