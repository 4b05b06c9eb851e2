# Whether an exception that inference never saw may be thrown from here.
#
# Autocancel adds its points after Julia has inferred and optimised the code, so every frame on the
# stack may have been compiled on the assumption that nothing is thrown at this place. The audit
# walks the stack outwards and asks of each frame:
#
# - Would unwinding it leave one of Base's updates half done? (audit_frames.jl, audit_base.jl)
# - Is each `try` around the place still there, and was its handler compiled for the variables and
#   the exception that it would get? (audit_handlers.jl)
# - If a `catch` further in may return a value, does this frame expect one of that type?
#
# The last two stop mattering beyond `eval` or `invokelatest`, whose callers expect anything. The
# walk ends at `run_under`, which is declared to throw, or at the start of the task. Whatever cannot
# be told is an obstacle. Answers are cached by return address: Julia never frees machine code.

"""
    obstacle_here() -> Union{Nothing,Symbol}

What keeps an added point in the caller from throwing: `:base_update`, `:removed_handler`,
`:stale_variable`, `:exception_type`, `:result_type`, `:foreign_frame`, `:unknown_code`, or `nothing`.
"""
@noinline obstacle_here()::Union{Nothing, Symbol} = obstacle_in(backtrace(), false)

const Trace = Vector{Union{Ptr{Cvoid}, Base.InterpreterIP}}

function obstacle_in(trace::Trace, foreseen::Bool)::Union{Nothing, Symbol}
    # Also keeps points from throwing in the audit itself, and from starting another.
    Base.sigatomic_begin()
    obstacle = try
        first_obstacle(trace, foreseen)
    catch error
        error isa InterruptException && rethrow() # Restores the signal state too.
        :unknown_code # Such as a stack overflow at the bottom of a deep recursion.
    end
    Base.sigatomic_end()
    return obstacle
end

# `foreseen` says that the remaining frames were inferred to throw anything here.
function first_obstacle(trace::Trace, foreseen::Bool)::Union{Nothing, Symbol}
    innermost = true     # No frame of the interrupted code has been met.
    recovering = nothing # The last frame, if it may return a value that comes from a `catch`.
    suspended = false
    past_foreign = false
    complete = false # The stack may end here.
    for ip in trace
        if ip isa Base.InterpreterIP
            # Top-level code in the interpreter keeps its handlers and assumes nothing.
            ip.code isa Core.CodeInfo || return :unknown_code
            past_foreign && return :foreign_frame
            innermost, foreseen = false, true
            continue
        end
        frame = frame_at(ip, suspended)
        kind = frame.kind
        suspended = kind == SIGNAL
        innermost && kind in (RUNTIME, OPAQUE_CALL, SIGNAL, FOREIGN, OWN) && continue
        if kind == FOREIGN || kind == SIGNAL
            past_foreign = true # Harmless if this is only what started the thread.
        elseif kind == RUNTIME || kind == OPAQUE_CALL
            foreseen |= kind == OPAQUE_CALL
            complete = true
        else
            past_foreign && return :foreign_frame
            kind == BARRIER && return nothing
            kind == UNKNOWN && return :unknown_code
            (innermost ? frame.tears_as_innermost : frame.tears) && return :base_update
            if !foreseen
                handlers = handlers_of(frame, innermost)
                handlers.obstacle === nothing || return handlers.obstacle
                recovering === nothing || expects_result(frame, recovering) || return :result_type
                recovering = recovering !== nothing || handlers.may_recover ? frame : nothing
            end
            innermost, complete = false, false
        end
    end
    return complete ? nothing : :unknown_code
end

const AUDIT_LOCK = Threads.SpinLock()

# `get!` for the audit's caches. `compute` runs unlocked, since it may be slow or run finalizers.
function remembered(compute::F, cache::IdDict{Any, Any}, @nospecialize(key)) where {F}
    known = @lock AUDIT_LOCK get(cache, key, missing)
    known === missing || return known
    value = compute()
    @lock AUDIT_LOCK cache[key] = value
    return value
end
