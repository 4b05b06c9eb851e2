# The Julia side of rust-alloc-reuse: starting its runtime, and copying the native methods that
# loops with temporaries call (src/runtime/reuse/natives.rs).
module Temporaries

using ..Library
using ..Internals: Internals, CodeInstance

# The methods that have been copied, and the seconds that copying and declining have taken.
const COPIED = Threads.Atomic{Int}(0)
const SECONDS = Threads.Atomic{Float64}(0.0)

# Whether a value of this type is numbers, or arrays and structs of numbers. Code that handles text,
# streams or untyped values would only flush the tape.
function is_numeric(@nospecialize(type), depth::Int = 4)::Bool
    (isbitstype(type) || Internals.is_type_of_type(type)) && return true
    type isa Union && return is_numeric(type.a, depth) && is_numeric(type.b, depth)
    (depth == 0 || !isconcretetype(type) || type <: Union{IO, String, Symbol}) && return false
    type <: Union{Array, Memory} && return is_numeric(eltype(type), depth - 1)
    for index in 1:fieldcount(type)
        is_numeric(fieldtype(type, index), depth - 1) || return false
    end
    return true
end

function are_numeric(types::Internals.SimpleVector)::Bool
    for index in eachindex(types)
        is_numeric(types[index]) || return false
    end
    return true
end

# Mirrors `Request` in src/runtime/reuse/natives.rs.
struct Request
    entry::Ptr{Cvoid}
    name::Cstring
    arguments::Ptr{Any}
    count::Int
    world::UInt
    code::Ptr{Cvoid}
end

# What a scope may call for `original`: that, its `copy`, or null.
stand_in(original::Ptr{Cvoid}, copy::Ptr{Cvoid})::Ptr{Cvoid} = copy == C_NULL ?
    C_NULL :
    @ccall LIBRARY.rl_jl_stand_in(original::Ptr{Cvoid}, copy::Ptr{Cvoid})::Ptr{Cvoid}

function copy_native(place::Ptr{Request})::Ptr{Cvoid}
    request = unsafe_load(place)
    stand_in(request.entry, request.entry) == C_NULL || return request.entry
    # The compiler needs some stack, and an image that is being written has no use for a copy.
    free_stack = @ccall(LIBRARY.rl_jl_frame_address()::UInt) - Internals.stack_limit()
    (free_stack < 2^20 || Base.generating_output()) && return C_NULL
    started = time_ns()
    code = Internals.linked_code(Symbol(unsafe_string(request.name)), request.entry)
    entry = if code === nothing
        C_NULL
    elseif Internals.takes_any_number(code)
        special_copy(code, request, Ptr{Any}(place + fieldoffset(Request, 6)))
    else
        exact_copy(code, request.entry)
    end
    Threads.atomic_add!(SECONDS, (time_ns() - started) / 1.0e9)
    return entry
end

function exact_copy(code::CodeInstance, original::Ptr{Cvoid})::Ptr{Cvoid}
    Internals.is_in_image(code) && are_numeric(Internals.signature_and_result(code)) ||
        return C_NULL
    Threads.atomic_add!(COPIED, 1)
    return stand_in(original, Internals.recompiled(code))
end

function special_copy(general::CodeInstance, request::Request, result::Ptr{Any})::Ptr{Cvoid}
    types = Vector{Any}(undef, request.count)
    for index in eachindex(types)
        types[index] = typeof(unsafe_load(request.arguments, index))
    end
    are_numeric(Internals.svec(types...)) || return C_NULL
    Threads.atomic_add!(COPIED, 1)
    code = Internals.specialised(general, Internals.apply_type(Tuple, types...), request.world)
    code === nothing && return C_NULL
    body, entry = Internals.boxed_entry(code)
    stand_in(request.entry, body) == C_NULL && return C_NULL
    unsafe_store!(result, code)
    return entry
end

# With `poisons`, each object is overwritten when it is given back.
function start(poisons::Bool)::Nothing
    copier = @cfunction(copy_native, Ptr{Cvoid}, (Ptr{Request},))
    return @ccall LIBRARY.rl_jl_start_reuse(poisons::Bool, copier::Ptr{Cvoid})::Cvoid
end

end
