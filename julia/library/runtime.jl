# What the library's runtime knows of the running task.

# Mirrors `Site` in src/abi.rs: who asked for a check.
@enum Site::UInt32 EXPLICIT = 1 ADDED AUTO RECURSION

# Whether autocancel is on. While it is off, the checks that it has added do nothing.
const AUTOCANCEL = Threads.Atomic{Bool}(false)

# Mirrors `Situation` in src/runtime/situation.rs.
struct Situation
    locks::UInt32
    # The depth of `disable_sigint` and of `protected`.
    protections::UInt32
    # The depth of `finally` blocks.
    cleanups::UInt32
    holds_runtime_lock::Bool
    is_in_finalizer::Bool
    is_in_compiler::Bool
    world::UInt
end

Situation(locks::Integer)::Situation = Situation(locks, 0, 0, false, false, false, 0)

function situation()::Situation
    found = Ref(Situation(locks_held()))
    LOADED[] && @ccall LIBRARY.rl_jl_situation(found::Ref{Situation})::Cvoid
    return found[]
end

locks_held()::Cint = @ccall jl_gc_get_finalizers_inhibited(C_NULL::Ptr{Cvoid})::Cint

# Returns `f()`, in which no added check throws. Julia puts the depth back if `f` throws.
@inline function protected(f::F) where {F}
    @ccall jl_sigatomic_begin()::Cvoid
    value = f()
    @ccall jl_sigatomic_end()::Cvoid
    return value
end

# Why regions cannot be reached by signals in this process, or `nothing` if they can.
function signal_obstacle()::Union{Nothing, String}
    reason = @native rl_jl_signal_obstacle()
    return isempty(reason) ? nothing : reason
end

# How many signals have reset a region, and how many have suspended a thread in one.
function deliveries()::@NamedTuple{resets::Int, suspensions::Int}
    require_library()
    counts = Ref((resets = 0, suspensions = 0))
    @ccall LIBRARY.rl_jl_deliveries(counts::Ptr{Cvoid})::Cvoid
    return counts[]
end
