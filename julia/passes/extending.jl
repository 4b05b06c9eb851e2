# Putting other people's passes into the pipeline.

# `RustLoweringPlacement` (include/rustlowering.h).
struct Placement
    name::Ptr{UInt8}
    position::UInt32
    anchor::Ptr{UInt8}
    description::Ptr{UInt8}
end

const Anchor = Union{Nothing, AbstractString}

"""
    register_pass(name, fptr::Ptr{Cvoid}; before, after, replace, unit = :function, data = C_NULL)
    register_pass(name, pipeline::AbstractString; before, after, replace)

Put a pass into Julia's pipeline, for code that is compiled from now on. It then works with
[`enable!`](@ref), [`disable!`](@ref), [`stats`](@ref) and [`opt`](@ref).

Give exactly one of `before`, `after` and `replace`: a pass, such as `"gvn"` or `"JuliaLICM"`, or a
stage marker, such as `"AfterVectorization"`. [`pipeline`](@ref) lists them. The pass goes at each
occurrence. The lowerings that Julia cannot do without cannot be replaced. `description` is a line
for [`status`](@ref).

`fptr` is a C function that returns non-zero if it changed the IR. It and `data` must stay valid
for the rest of the process. It may come from `@cfunction`: then it is first run once on a small
function, so that it is compiled, and it must not throw, yield or call code that is not compiled yet.

| `unit` | `fptr` |
|:--|:--|
| `:function` | `int (*)(LLVMValueRef function, void *data)` |
| `:module` | `int (*)(LLVMModuleRef module, void *data)` |
| `:loop` | `int (*)(const RustLoweringLoop *loop, void *data)` |

The second method takes LLVM's and Julia's passes, written as for `opt -passes=`.

```julia
RustLowering.register_pass("tidy", "instcombine,dse"; after = "AfterVectorization")
```
"""
function register_pass(
    name::AbstractString,
    fptr::Ptr{Cvoid};
    unit::Symbol = :function,
    data::Ptr = C_NULL,
    place...,
)::Nothing
    unit in (:function, :module, :loop) ||
        throw(ArgumentError("unit must be :function, :module or :loop, not $(repr(unit))"))
    fptr == C_NULL && throw(ArgumentError("the pass is a null pointer"))
    return with_placement(name; place...) do placement
        is_julia_code(fptr) && rehearse(fptr, unit, Ptr{Cvoid}(data))
        register = Libdl.dlsym(Libdl.dlopen(LIBRARY), "rustlowering_register_$(unit)_pass")
        @ccall $register(placement::Ref{Placement}, fptr::Ptr{Cvoid}, data::Ptr{Cvoid})::Cstring
    end
end

function register_pass(name::AbstractString, pipeline::AbstractString; place...)::Nothing
    return with_placement(name; place...) do placement
        @ccall LIBRARY.rustlowering_register_pipeline(
            placement::Ref{Placement},
            pipeline::Cstring,
        )::Cstring
    end
end

# Whether a pointer is from `@cfunction`, whose code is the JIT's or has a name of this form.
function is_julia_code(fptr::Ptr{Cvoid})::Bool
    library = Ref{NTuple{4, Ptr{Cvoid}}}()
    (@ccall dladdr(fptr::Ptr{Cvoid}, library::Ptr{Cvoid})::Cint) == 0 && return true
    return startswith(string(last(StackTraces.lookup(fptr)).func), "jlcapi_")
end

# A `@cfunction` is compiled at its first call, which must not be inside another compilation.
function rehearse(fptr::Ptr{Cvoid}, unit::Symbol, data::Ptr{Cvoid})::Nothing
    on(kind) = kind === unit ? fptr : C_NULL
    @native rl_jl_rehearse(
        on(:module)::Ptr{Cvoid},
        on(:function)::Ptr{Cvoid},
        on(:loop)::Ptr{Cvoid},
        data::Ptr{Cvoid},
    )
    return nothing
end

function with_placement(
    register::Function,
    name::AbstractString;
    before::Anchor = nothing,
    after::Anchor = nothing,
    replace::Anchor = nothing,
    description::AbstractString = "",
)::Nothing
    anchors = [before, after, replace]
    given = findall(!isnothing, anchors)
    length(given) == 1 || throw(ArgumentError("give exactly one of before, after and replace"))
    require_library()
    texts = String[name, anchors[only(given)], description]
    GC.@preserve texts begin
        pointers = map(text -> pointer(Base.unsafe_convert(Cstring, text)), texts)
        throw_if_error(register(Placement(pointers[1], only(given) - 1, pointers[2], pointers[3])))
    end
    return nothing
end

function throw_if_error(error::Cstring, prefix::String = "")::Nothing
    error == C_NULL && return nothing
    # fatou-ignore discouraged-function: the message lasts until this thread's next failure
    throw(LoweringError(prefix * unsafe_string(error)))
end

"""
    unregister_pass(name)

Remove a pass that [`register_pass`](@ref) added, so that its name can be used again.
"""
function unregister_pass(name::AbstractString)::Nothing
    require_library()
    return throw_if_error(@ccall LIBRARY.rustlowering_unregister_pass(name::Cstring)::Cstring)
end

"""
    load_passes(path) -> Ptr{Cvoid}

Load a shared library of passes, written in C, C++ or Rust, and call its
`rustlowering_extension_init`, which registers them. Returns its handle, for `Libdl.dlsym`.
"""
function load_passes(path::AbstractString)::Ptr{Cvoid}
    require_library()
    library = Libdl.dlopen(
        isfile(path) ? abspath(path) : path,
        Libdl.RTLD_NOW | Libdl.RTLD_NODELETE,
    )
    initialise = Libdl.dlsym(library, :rustlowering_extension_init; throw_error = false)
    initialise === nothing && throw(LoweringError("$path has no rustlowering_extension_init"))
    throw_if_error(@ccall($initialise()::Cstring), "$path: ")
    return library
end
