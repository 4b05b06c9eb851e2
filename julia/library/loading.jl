# Loading the native library, and calling it.

const LIBRARY = normpath(@__DIR__, "..", "..", "deps", "usr", "librustlowering.so")

"""
    LoweringError

The error that [`opt`](@ref) and the other pipeline functions throw. `msg` names the cause.
"""
struct LoweringError <: Exception
    msg::String
end

Base.showerror(io::IO, error::LoweringError)::Nothing = print(io, "LoweringError: ", error.msg)

# Whether the library is loaded. Without it, everything falls back to plain Julia or throws.
const LOADED = Ref(false)

# Why the JIT hook is not installed, or `nothing` if it is.
const INACTIVE_REASON = Ref{Union{Nothing, String}}("the package has not been initialised")

# A string as the library takes it (src/ffi/reply.rs).
struct Bytes
    data::Ptr{UInt8}
    length::Csize_t
end

Base.cconvert(::Type{Bytes}, text::AbstractString)::String = String(text)
Base.unsafe_convert(::Type{Bytes}, text::String)::Bytes = Bytes(pointer(text), sizeof(text))

# `@native rl_jl_name(x::T, ...)` calls an entry point that replies with text or an error.
macro native(call::Expr)
    name, arguments = call.args[1], call.args[2:end]
    types = map(argument -> esc(argument.args[2]), arguments)
    values = map(argument -> esc(argument.args[1]), arguments)
    return quote
        require_library()
        failed = Ref(false)
        text = ccall(
            ($(QuoteNode(name)), LIBRARY),
            Ref{String},
            (Ref{Bool}, $(types...)),
            failed,
            $(values...),
        )
        failed[] ? throw(LoweringError(text)) : text
    end
end

function require_library()::Nothing
    LOADED[] || throw(LoweringError("RustLowering is inactive: $(INACTIVE_REASON[])"))
    return nothing
end

# `obstacle` is a reason that is known already to leave Julia unchanged.
function load_library(obstacle::Union{Nothing, String})::Nothing
    reason = @something(obstacle, open_library(), install_hook(), Some(nothing))
    INACTIVE_REASON[] = reason
    reason === nothing || warn_inactive(reason)
    return nothing
end

const REBUILD = "Run `Pkg.build(\"RustLowering\")`, or `make build` in a checkout"

# This and `install_hook` return the reason for which they failed, or `nothing`.
function open_library()::Union{Nothing, String}
    isfile(LIBRARY) || return "its library is not built. $REBUILD"
    try
        # Global, because emitted code and package images refer to the runtime by symbol.
        Libdl.dlopen(LIBRARY, Libdl.RTLD_NOW | Libdl.RTLD_GLOBAL)
    catch error
        error isa ErrorException || rethrow()
        return "$(error.msg). $REBUILD"
    end
    mismatch = @ccall LIBRARY.rl_jl_mismatch()::Cstring
    mismatch == C_NULL || return "$(unsafe_string(mismatch)). $REBUILD"
    LOADED[] = true
    return nothing
end

function install_hook()::Union{Nothing, String}
    try
        @native rl_jl_install_hook(Libdl.dlpath("libjulia-codegen")::Bytes)
        return nothing
    catch error
        error isa Union{LoweringError, ErrorException} || rethrow()
        return error.msg
    end
end

@noinline function warn_inactive(reason::String)::Nothing
    @warn "RustLowering is inactive, and Julia is unchanged: $reason"
    return nothing
end
