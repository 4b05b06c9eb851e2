# Loading the native library, and calling it.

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
    LOADED[] = false
    reason = @something(obstacle, open_library(), install_hook(), Some(nothing))
    INACTIVE_REASON[] = reason
    reason === nothing || warn_inactive(reason)
    return nothing
end

const REBUILD = "Run `Pkg.build(\"RustLowering\")`, or `make build` in a checkout"

# This and `install_hook` return the reason for which they failed, or `nothing`.
function open_library()::Union{Nothing, String}
    present = filter(isfile, library_places())
    chosen = findfirst(path -> checksum(path) === CHECKSUM, present)
    chosen === nothing && return absence(present)
    library = try
        Libdl.dlopen(present[chosen], Libdl.RTLD_NOW | Libdl.RTLD_LOCAL)
    catch error
        error isa ErrorException || rethrow()
        return "$(error.msg). $REBUILD"
    end
    mismatch = Internals.ask_while_holding(Libdl.dlsym(library, :rl_jl_mismatch))
    mismatch == C_NULL || return "$(unsafe_string(mismatch)). $REBUILD"
    # Emitted code and package images refer to the runtime by symbol. Until here, they cannot find it.
    Libdl.dlopen(present[chosen], Libdl.RTLD_NOW | Libdl.RTLD_GLOBAL)
    LOADED[] = true
    return nothing
end

@noinline function absence(others::Vector{String})::String
    if !Internals.is_in_system_image(PACKAGE)
        isempty(others) && return "its library is not built. $REBUILD"
        return "$(others[1]) is not the library that it was compiled for. Start Julia again"
    end
    remedy = "Build the image again, or put its $LIBRARY beside it"
    isempty(others) && return "the system image has no library. $remedy"
    return "$(others[1]) is not the library that the system image was built with. $remedy"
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
    IS_LINKED_TO_IMAGE[] && error("this system image cannot run without RustLowering: ", reason)
    @warn "RustLowering is inactive, and Julia is unchanged: $reason"
    return nothing
end
