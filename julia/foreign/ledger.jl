# Abandoning GMP and MPFR. Neither has a lock, and both allocate only through GMP's functions, of which
# src/runtime/ledger.rs keeps account. What else a call can change is its outputs and MPFR's
# thread-local variables. Those are saved and put back.

# Mirrors `Gmp` in src/runtime/ledger.rs.
struct MemoryFunctions
    getter::Ptr{Cvoid}
    setter::Ptr{Cvoid}
    julias::NTuple{3, Ptr{Cvoid}}
end

struct Arithmetic
    memory_functions::MemoryFunctions
    gmp::Extent
    mpfr::Extent
    # Otherwise its caches are shared between threads, and it is never abandoned.
    is_mpfr_private::Bool
end

const ARITHMETIC = OncePerProcess{Arithmetic}() do
    getter = cglobal((:__gmp_get_memory_functions, libgmp))
    setter = cglobal((:__gmp_set_memory_functions, libgmp))
    is_private = (@ccall libmpfr.mpfr_buildopt_tls_p()::Cint) != 0 &&
        (@ccall libmpfr.mpfr_buildopt_sharedcache_p()::Cint) == 0
    mpfr = extent_of(cglobal((:mpfr_free_cache, libmpfr)))
    julias = (
        cglobal(:jl_gc_counted_malloc),
        cglobal(:jl_gc_counted_realloc_with_old_size),
        cglobal(:jl_gc_counted_free_with_size),
    )
    is_private &= mpfr.thread_data_module != 0
    return Arithmetic(MemoryFunctions(getter, setter, julias), extent_of(getter), mpfr, is_private)
end

# Some memory, and what it held.
struct Saved
    address::Ptr{UInt8}
    bytes::Vector{UInt8}
end

Saved(address::Ptr, count::Integer)::Saved = Saved(
    Ptr{UInt8}(address),
    copy(unsafe_wrap(Array, Ptr{UInt8}(address), count)),
)

# One call's account. It runs no finalizer, which could use either library.
struct Ledger
    libraries::Arithmetic
    saved::Vector{Saved}
    uses_mpfr::Bool
end

@noinline function open_ledger(outputs::Vector{BigInt}, uses_mpfr::Bool)::Union{Nothing, Ledger}
    libraries = ARITHMETIC()
    uses_mpfr && !libraries.is_mpfr_private && return nothing
    allow_finalizers(false)
    saved = Saved[Saved(pointer_from_objref(output), sizeof(BigInt)) for output in outputs]
    if uses_mpfr
        index = (libraries.mpfr.thread_data_module, UInt(0))
        variables = @ccall __tls_get_addr(index::Ref{NTuple{2, UInt}})::Ptr{Cvoid}
        push!(saved, Saved(variables, libraries.mpfr.thread_data_bytes))
    end
    functions = libraries.memory_functions
    (@ccall LIBRARY.rl_jl_open_ledger(functions::Ref{MemoryFunctions})::Bool) &&
        return Ledger(libraries, saved, uses_mpfr)
    allow_finalizers(true)
    return nothing
end

@noinline function close_ledger(ledger::Ledger, undo::Bool)::Nothing
    functions = ledger.libraries.memory_functions
    kept = @ccall LIBRARY.rl_jl_close_ledger(functions::Ref{MemoryFunctions}, undo::Bool)::Csize_t
    if undo
        for (; address, bytes) in ledger.saved
            copyto!(unsafe_wrap(Array, address, length(bytes)), bytes)
        end
        # The caches have their old blocks again, but those may have been written to.
        ledger.uses_mpfr && @ccall libmpfr.mpfr_free_cache()::Cvoid
    end
    allow_finalizers(true)
    # Julia has no call that only counts. It counts the blocks as freed when their numbers are.
    kept > 0 && Libc.free(@ccall jl_gc_counted_malloc(kept::Csize_t)::Ptr{Cvoid})
    return nothing
end

allow_finalizers(is_allowed::Bool)::Nothing = @ccall jl_gc_enable_finalizers(
    C_NULL::Ptr{Cvoid},
    is_allowed::Cint,
)::Cvoid

# Returns `f()`, which makes no `BigInt`, writes to none but `outputs`, and has no dynamic call.
function with_ledger(f::F, outputs::Vector{BigInt}, uses_mpfr::Bool) where {F}
    governing = governing_source()
    stop_if_requested(governing)
    return GC.@preserve outputs attempting(f, governing) do source
        return protected() do
            ledger = open_ledger(outputs, uses_mpfr)
            ledger === nothing && return Some(f())
            (; gmp, mpfr) = ledger.libraries
            result = try
                try_abandonable(f, source, (gmp.code, uses_mpfr ? mpfr.code : gmp.code), true)
            catch
                close_ledger(ledger, true)
                rethrow()
            end
            close_ledger(ledger, result === nothing)
            return result
        end
    end
end

precompile(open_ledger, (Vector{BigInt}, Bool))
precompile(close_ledger, (Ledger, Bool))
