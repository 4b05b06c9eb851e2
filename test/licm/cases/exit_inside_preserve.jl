# The loop can be left from inside a `GC.@preserve`, and the code behind that exit still needs the
# object. Stock 1.12.5 ends the region at the exit, and prints WRONG.
mutable struct Buffer
    byte::Int
end
const finalized = Ref(false)
@noinline make() = finalizer(_ -> finalized[] = true, Buffer(7))
@noinline is_finalized() = (GC.gc(); finalized[])
function search(n, k)
    buffer = make()
    # fatou-ignore discouraged-function: the preserve below is what is being tested
    address = Ptr{Int}(pointer_from_objref(buffer))
    for i in 1:n
        GC.@preserve buffer begin
            unsafe_load(address) + i == k && return is_finalized()
        end
    end
    return false
end
println(search(10, 12) ? "WRONG" : "OK")
