# A child that leaves its holder as raw bits must not be reused.

using RustLowering
using Test

address(object) = @ccall jl_value_ptr(object::Any)::Ptr{Cvoid}
include("../fuzz/routes.jl")

mutable struct Holder
    tag::Int
    child::Vector{Int}
end

in_caller(route, holder) = take_here(route, holder, 2)
in_callee(route, holder) = take_there(route, holder, Val(2))
@noinline passed_on(route, holder) = take_there(route, holder, Val(2))

function children(take::F, route, n) where {F}
    kept = Any[]
    for i in 1:n
        holder = Holder(i, [i, i])
        isodd(i) && push!(kept, take(route, holder))
    end
    return kept
end

@testset "$(ROUTES[route]), $take" for route in eachindex(ROUTES), take in (
        in_caller,
        in_callee,
        passed_on,
    )

    @test children(take, Val(route), 6) == [[1, 1], [3, 3], [5, 5]]
end

@noinline function through_a_twin(_, holder)
    twin = Holder(0, Int[])
    to, from = Ptr{UInt8}.(pointer_from_objref.((twin, holder)))
    GC.@preserve twin holder unsafe_copyto!(to, from, sizeof(Holder))
    return twin.child
end

@testset "the whole holder is copied" begin
    @test children(through_a_twin, nothing, 6) == [[1, 1], [3, 3], [5, 5]]
end
