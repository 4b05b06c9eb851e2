# How Julia treats the package while it precompiles it.

const COMPILE_LEAST = Int8(3)

function compile_option()::Ptr{Int8}
    field = Base.fieldindex(JLOptions, :compile_enabled)
    return cglobal(:jl_options, Int8) + fieldoffset(JLOptions, field)
end

const USUAL_COMPILE_OPTION = Ref(Int8(0))

# An image holds all the code that was compiled while its package was defined, although most of that
# never runs again. Between these two calls Julia interprets, and compiles only what `precompile` names.
function begin_definitions()::Nothing
    Base.generating_output(true) || return nothing
    USUAL_COMPILE_OPTION[] = unsafe_load(compile_option())
    unsafe_store!(compile_option(), COMPILE_LEAST)
    return nothing
end

function end_definitions()::Nothing
    Base.generating_output(true) || return nothing
    unsafe_store!(compile_option(), USUAL_COMPILE_OPTION[])
    # Julia would make the machine code on half the cores, and so on one of two.
    Sys.CPU_THREADS in 2:3 && get!(ENV, "JULIA_IMAGE_THREADS", "2")
    return forget_interpreted_calls()
end

# Julia would take them for calls that the image needs machine code for.
function forget_interpreted_calls()::Nothing
    interpreter = unsafe_load(cglobal(:jl_fptr_interpret_call_addr, Ptr{Cvoid}))
    found = CodeInstance[]
    for method in all_methods()
        append_code!(found, method, get_world_counter())
    end
    for code in found
        (@atomic code.invoke) == interpreter || continue
        @atomic code.invoke = C_NULL
        expire!(code)
    end
    return nothing
end

begin_definitions()
