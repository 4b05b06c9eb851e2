# The ways to read a reference out of an object as raw bits. Each gives the object at that `word`.

from_bits(bits) = unsafe_pointer_to_objref(Ptr{Cvoid}(bits))

@inline as_integer(parent, word) = from_bits(unsafe_load(Ptr{UInt}(address(parent)), word))
@inline as_pointer(parent, word) = from_bits(unsafe_load(Ptr{Ptr{Cvoid}}(address(parent)), word))
@inline as_reference(parent, word) = unsafe_load(Ptr{Any}(address(parent)), word)

@inline function as_float(parent, word)
    return from_bits(reinterpret(UInt, unsafe_load(Ptr{Float64}(address(parent)), word)))
end

@inline function in_halves(parent, word)
    low, high = (UInt(unsafe_load(Ptr{UInt32}(address(parent)), 2word - i)) for i in (1, 0))
    return from_bits(high << 32 | low)
end

@inline function by_arithmetic(parent, word)
    return from_bits(unsafe_load(Ptr{UInt}(UInt(address(parent)) + 8 * (word - 1))))
end

@inline function atomically(parent, word)
    return from_bits(unsafe_load(Ptr{UInt}(address(parent)) + 8 * (word - 1), :acquire))
end

@inline function by_copy(parent, word)
    bits = Ref(UInt(0))
    to, from = Ptr{UInt8}(address(bits)), Ptr{UInt8}(address(parent)) + 8 * (word - 1)
    GC.@preserve bits unsafe_copyto!(to, from, 8)
    return from_bits(bits[])
end

@inline function by_ccall(parent, word)
    bits = Ref((UInt(0), UInt(0), UInt(0)))
    @ccall bcopy(parent::Any, bits::Ptr{Cvoid}, (8word)::Csize_t)::Cvoid
    return from_bits(bits[][word])
end

@inline function through_a_variable(parent, word)
    place = Ref(Ptr{UInt}(address(parent)))
    return from_bits(
        GC.@preserve place unsafe_load(unsafe_load(Ptr{Ptr{UInt}}(address(place))), word)
    )
end

const ROUTES = (
    as_integer,
    as_pointer,
    as_reference,
    as_float,
    in_halves,
    by_arithmetic,
    atomically,
    by_copy,
    by_ccall,
    through_a_variable,
)

# Route number `N`, in the caller's own code and in a callee.
@inline take_here(::Val{N}, parent, word) where {N} = GC.@preserve parent ROUTES[N](parent, word)
@noinline take_there(route, parent, ::Val{word}) where {word} = take_here(route, parent, word)

# Julia may put an object on the stack if only its own function takes its address.
@noinline by_own_address(object) = GC.@preserve object from_bits(UInt(address(object)))
