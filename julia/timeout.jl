# Running a function under a source of its own, and time limits.

"""
    with_timeout(f, seconds)

Return `f()`, or throw a [`CancellationRequest`](@ref) with the reason `:timeout` if it takes longer
than `seconds`. `f` and the tasks that it spawns run under a child of the current token, so limits
nest. They stop at their next cancellation point, or in a `sleep`, `take!`, `put!`, `wait` or `fetch`.

If `f` cannot be stopped and returns late, the request is thrown then, with the value in its `result`
field. The exception to that is an `f` that itself calls `take!`, `put!` or `acquire`, or returns
holding a lock: what it has done cannot be undone, so its value is returned.

```julia
with_timeout(0.2) do
    solve(problem)
end
```
"""
function with_timeout(f::F, seconds::Real) where {F}
    return run_under(f, timed_source(seconds))
end

function timed_source(seconds::Real)::CancellationTokenSource
    seconds >= 0 || throw(ArgumentError("a time limit must be zero or more seconds, not $seconds"))
    return child_source((CANCEL_TOKEN[],), Float64(seconds), true)
end

# A source, for as long as code runs under it.
struct Extent
    source::CancellationTokenSource
    watcher::Watcher
    deadline::Union{Nothing, UInt64, Timer}
end

@noinline function open_extent(source::CancellationTokenSource)::Extent
    start_dispatcher()
    deadline = arm_deadline(source)
    return Extent(source, watch(source, nothing), deadline)
end

@noinline function close_extent(extent::Extent)::Nothing
    disarm_deadline(extent.source, extent.deadline)
    return end_watch_of_extent(extent.watcher)
end

@noinline scope_under(
    token::Union{Nothing, CancellationToken},
)::Base.ScopedValues.Scope = Base.ScopedValues.Scope(
    Core.current_scope()::Union{Nothing, Base.ScopedValues.Scope},
    CANCEL_TOKEN,
    token,
)

# `body`, in the dynamic scope `scope`.
macro in_scope(scope, body)
    return Expr(:tryfinally, esc(body), nothing, esc(scope))
end

# The audit (audit.jl) stops at this frame. So `f` must stay a frame of its own, and every inference
# of this function must find that its `try` block can throw anything, as the `ccall`s there do.
@noinline Base.@constprop :none function run_under(f::F, source::CancellationTokenSource) where {F}
    locks = locks_held()
    extent = open_extent(source)
    value = try
        throw_if_cancelled(source)
        @in_scope scope_under(CancellationToken(source)) @noinline f()
    catch error
        close_extent(extent)
        is_passed_on(error, source) ? throw(cancellation_request(source)) : rethrow()
    end
    close_extent(extent)
    iscancelled(source) && returned_late(f, value, source, locks)
    return value
end

# Whether `error` only says that spawned tasks were cancelled along with `source`.
@noinline is_passed_on(@nospecialize(error), source::CancellationTokenSource)::Bool = !(
    error isa CancellationRequest
) &&
    iscancelled(source) &&
    is_cancellation(error)

function is_cancellation(@nospecialize(error))::Bool
    error isa TaskFailedException && return is_cancellation(error.task.result)
    error isa CompositeException && return !isempty(error) && all(is_cancellation, error.exceptions)
    return error isa CancellationRequest
end

locks_held()::Cint = @ccall jl_gc_get_finalizers_inhibited(C_NULL::Ptr{Cvoid})::Cint

@noinline Base.@nospecializeinfer function returned_late(
    @nospecialize(f),
    @nospecialize(value),
    source::CancellationTokenSource,
    locks_before::Cint,
)::Nothing
    (locks_held() > locks_before || hands_over(f)) && return nothing
    request = cancellation_request(source)
    throw(CancellationRequest(request.reason, request.seconds, Some{Any}(value), request.origin))
end

# Whether the body of `f` names an operation that passes something between tasks. Such an `f` may
# have succeeded at the very moment of the deadline, and to throw would lose the item.
Base.@nospecializeinfer function hands_over(@nospecialize(f))::Bool
    signature = Tuple{Core.Typeof(f)}
    method = @ccall jl_gf_invoke_lookup(
        signature::Any,
        nothing::Any,
        Base.tls_world_age()::UInt,
    )::Any
    method isa Method && isdefined(method, :source) && method.source !== nothing || return false
    names = Symbol[]
    for statement in Base.uncompressed_ast(method).code
        collect_names!(names, statement)
    end
    # `@sync` puts its tasks into a channel.
    return :take! in names || :acquire in names || (:put! in names && :sync_end ∉ names)
end

function collect_names!(names::Vector{Symbol}, @nospecialize(code))::Nothing
    code isa GlobalRef && push!(names, code.name)
    code isa QuoteNode && code.value isa Symbol && push!(names, code.value) # As in `Base.acquire`.
    code isa Expr && foreach(index -> collect_names!(names, code.args[index]), eachindex(code.args))
    return nothing
end

# Longer limits, of more than a century, never run out.
const LONGEST_LIMIT = 4.0e9

function arm_deadline(source::CancellationTokenSource)::Union{Nothing, UInt64, Timer}
    source.seconds > LONGEST_LIMIT && return nothing
    source.seconds == 0 && (cancel_for!(source, BY_TIMEOUT); return nothing)
    LOADED[] || return Base.inferencebarrier(start_timer)(source)::Timer
    time = Ref(UInt64(0))
    errno = @ccall LIBRARY.rl_jl_deadline_arm(
        source_handle(source)::UInt64,
        ceil(UInt64, source.seconds * 1.0e9)::UInt64,
        time::Ref{UInt64},
    )::Cint
    errno == 0 || systemerror("starting the thread that keeps deadlines", errno)
    return time[]
end

# Without the library, a deadline needs the event loop.
start_timer(source::CancellationTokenSource)::Timer = Timer(
    _ -> cancel_for!(source, BY_TIMEOUT),
    source.seconds;
    spawn = true,
)

disarm_deadline(::CancellationTokenSource, ::Nothing)::Nothing = nothing
disarm_deadline(::CancellationTokenSource, timer::Timer)::Nothing = finalize(timer)
function disarm_deadline(source::CancellationTokenSource, time::UInt64)::Nothing
    return @ccall LIBRARY.rl_jl_deadline_disarm(source_handle(source)::UInt64, time::UInt64)::Cvoid
end
