# Foreign calls that a signal abandons (src/runtime/abandon.rs).

"""
    ForeignCode(address::Ptr)
    ForeignCode(start::Ptr, bytes::Integer)

Machine code that [`abandonable`](@ref) may leave at any instruction: that of the shared library which
has the function at `address`, or some that was generated at run time. It is valid in this process
only. The C library, the dynamic linker and Julia are refused.
"""
struct ForeignCode
    start::UInt
    stop::UInt

    ForeignCode(start::Ptr, bytes::Integer) = new(UInt(start), UInt(start) + UInt(bytes))
end

ForeignCode(address::Ptr)::ForeignCode = extent_of(address).code

# Mirrors `Extent` in src/runtime/libraries.rs.
struct Extent
    code::ForeignCode
    thread_data_module::UInt
    thread_data_bytes::UInt
end

function extent_of(address::Ptr)::Extent
    require_library()
    extent = Ref{Extent}()
    (@ccall LIBRARY.rl_jl_library_extent(address::Ptr{Cvoid}, extent::Ref{Extent})::Bool) ||
        throw(ArgumentError("$address is not in the code of a library that may be abandoned"))
    return extent[]
end

# As in src/runtime/abandon.rs.
const MOST_RANGES = 4

"""
    abandonable(f, code::ForeignCode...; undo = Returns(nothing))

Return `f()`, which calls into `code`. If [`CANCEL_TOKEN`](@ref) is cancelled meanwhile, the call is
left at some instruction of `code`, `undo()` runs, and the request is thrown. With an
[`obstacle_here`](@ref), `f` runs to its end.

While `code` runs, it must hold no lock, and nothing that it has called may be waiting for it to
return. `undo` must release what it has allocated and mend what it has written. `f` must not yield,
and is not left inside a `try` of its own. If C code turns out to have called the caller, `f` is run
again after `undo`, to its end.
"""
function abandonable(f::F, code::Vararg{ForeignCode, N}; undo::U = Returns(nothing)) where {F, N, U}
    1 <= N <= MOST_RANGES ||
        throw(ArgumentError("abandonable takes 1 to $MOST_RANGES pieces of code, not $N"))
    source = current_source()
    stop_if_requested(source)
    return attempting(f, source) do source
        result = try_abandonable(f, source, code, false)
        result === nothing && protected(undo)
        return result
    end
end

# Returns `f()`. `attempt(source)` gives `Some(f())`, or `nothing` if it has abandoned and undone that.
@inline function attempting(attempt::A, f::F, source::MaybeSource) where {A, F}
    if source !== nothing && may_attempt(source)
        result = attempt(source)
        result === nothing || return something(result)
        stop_if_requested(source)
    end
    return f()
end

# A walk of the stack takes longer than most calls, so it waits until one has been abandoned.
@noinline function may_attempt(source::CancellationTokenSource)::Bool
    return LOADED[] && Tokens.hold(source, situation(), 0; walks_stack = false) === nothing
end

# If the call `may_pause`, another thread's collection can run in the middle of it.
function try_abandonable(
    f::F,
    source::CancellationTokenSource,
    code::NTuple{N, ForeignCode},
    may_pause::Bool,
) where {F, N}
    handle, number = source_handle(source), -1
    try
        number = @ccall LIBRARY.rl_jl_arm_call(
            handle::UInt64,
            code::Ref{NTuple{N, ForeignCode}},
            N::Csize_t,
            may_pause::Bool,
        )::Int
        value = f()
        disarm(number)
        return Some(value)
    catch
        disarm(number) || rethrow()
    end
    return nothing
end

# Returns whether the call was abandoned.
disarm(number::Int)::Bool = @ccall LIBRARY.rl_jl_disarm_call(number::Int)::Bool
