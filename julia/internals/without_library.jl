# What a process asks of Julia where it lacks the library, and so cannot read Julia's structs.

is_in_finalizer()::Bool = @ccall(jl_gc_is_in_finalizer()::Int8) != 0

is_in_generator()::Bool = @ccall(jl_is_in_pure_context()::Int8) != 0

# Whether the task is under `disable_sigint`, or holds a lock of the runtime's.
function defers_signals()::Bool
    try
        Base.sigatomic_end()
    catch error
        error isa ErrorException || rethrow()
        return false
    end
    Base.sigatomic_begin()
    return true
end

# Whether its time has come, even if the event loop has not run since.
function is_due(timer::Timer)::Bool
    iolock_begin()
    handle = timer.handle
    milliseconds = handle == C_NULL ?
        typemax(UInt64) :
        @ccall(uv_now(Base.eventloop()::Ptr{Cvoid})::UInt64) +
            @ccall(uv_timer_get_due_in(handle::Ptr{Cvoid})::UInt64)
    iolock_end()
    return (@atomic timer.set) || time_ns() ÷ 1_000_000 >= milliseconds
end

# Whether C code of a library's lies between the running Julia code and Julia's runtime.
function is_called_by_library()::Bool
    is_inside = false
    for address in own_addresses(typemax(UInt))
        found = Ref{NTuple{4, Ptr{UInt8}}}()
        @ccall(dladdr(address::Ptr{Cvoid}, found::Ptr{Cvoid})::Cint) == 0 && continue
        file = unsafe_string(found[][1])
        startswith(basename(file), "libjulia-internal") && is_inside && return true
        is_inside |= !startswith(basename(file), "libjulia") && !is_image(file)
    end
    return false
end

function is_image(file::String)::Bool
    library = Libc.Libdl.dlopen(
        file,
        Libc.Libdl.RTLD_LAZY | Libc.Libdl.RTLD_NOLOAD;
        throw_error = false,
    )
    return library !== nothing &&
        Libc.Libdl.dlsym(library, :jl_image_pointers; throw_error = false) !== nothing
end
