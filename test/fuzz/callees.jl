# What generated programs call. It is compiled once at -O0 and once at -O2.

include("routes.jl")

mix(t, x) = 31t + x

# These only borrow their argument.
@noinline bump!(cell::Cell, x) = (cell.n += x; nothing)
@noinline bump!(link::Link, x) = bump!(link.child, x)
@noinline bump!(box::Box, x) = bump!(box.entry.child, x)
@noinline bump!(vector::Vector{Int}, x) = (vector[1] += x; nothing)
@noinline bump_deeply!(object, depth) = depth <= 0 ?
    bump!(object, 1) :
    bump_deeply!(object, depth - 1)
@noinline adopt!(link, x) = (link.child = Cell(x, x); nothing)
@noinline function audit_link!(world, link)
    lacks_barrier(link, link.child) && (world.faults += 1; link.child = link.child)
    return nothing
end
@noinline function audit_box!(world, box)
    item = box.item
    if lacks_barrier(box, box.entry.child) || (item isa Cell && lacks_barrier(box, item))
        world.faults += 1
        ccall(:jl_gc_queue_root, Cvoid, (Any,), box)
    end
    return nothing
end

# These return it, or a part of it.
@noinline same(object) = (bump!(object, 1); object)
@noinline child_of(link) = link.child
@noinline entry_of(box) = box.entry

# These capture it, or may.
@noinline keep!(world, @nospecialize(object)) = (push!(world.kept, object); nothing)
@noinline keep_if!(world, object, wanted) = (wanted && keep!(world, object); nothing)
@noinline keep_part!(world, link::Link) = keep!(world, link.child)
@noinline keep_part!(world, box::Box) = keep!(world, box.entry)
@noinline keep_part!(world, vector::Vector{Int}) = keep!(world, vector.ref.mem)
@noinline keep_part!(world, cell::Cell) = keep!(world, cell.n)
@noinline throw_if(object, wanted) = (wanted && throw(object); nothing)
@noinline fail_if(wanted) = (wanted && throw(NOBODY); nothing)
@noinline function throw_and_catch!(world, object, wanted)
    try
        throw_if(object, wanted)
    catch error
        keep!(world, error)
    end
    return nothing
end
@noinline watch!(world, object) = (push!(world.watched, (WeakRef(object), object.stamp)); nothing)
@noinline read_later!(world, object) = (push!(world.tasks, @async object.stamp); nothing)

struct Expect
    stamp::Int
end
# Julia 1.12.5 turns a finalizer that cannot throw into a plain call, and at any -O level gets that
# wrong if it was registered under a condition. So this one might throw, for all that Julia knows.
@noinline function (expect::Expect)(object)
    object.stamp == expect.stamp || (Base.inferencebarrier(WORLD).faults += 1)
    return nothing
end

@noinline function collect_garbage!(world)
    audit!(world)
    (world.collections += 1) <= MAX_COLLECTIONS && GC.gc(false)
    return nothing
end
@noinline switch_tasks() = yield()
@noinline ones_of(k) = ones(Int, k)
