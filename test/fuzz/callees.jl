# What generated programs call. It is compiled once at -O0 and once at -O2.

using LinearAlgebra: BLAS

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

# These return what they allocate: in a register, through memory, or as part of a union.
@noinline new_cell(stamp, n) = Cell(stamp, n)
@noinline new_link(stamp, child) = Link(stamp, child)
@noinline new_entry(stamp, n) = Entry(n, Cell(stamp, n))
@noinline new_box(stamp, entry) = Box(stamp, entry, new_cell(stamp, entry.n))
@noinline new_or_old(is_new, stamp, old) = is_new ? new_link(stamp, new_cell(stamp, 1)).child : old
@noinline two_cells(stamp, old) = (new_cell(stamp, new_cell(0, old.n).n), old)
@noinline cell_or_nothing(stamp, wanted) = wanted ? Cell(stamp, 7) : nothing
@noinline shifted(vector, i) = (vector .+ i) .- reverse(vector) .* 2
@noinline vector_and_view(vector, i) = (copy(vector) .+ i, view(shifted(vector, i), 1:2))
@noinline function last_of_chain(cell, count)
    box = Box(0, Entry(0, cell), nothing)
    for n in 1:count
        box = Box(n, new_entry(n, box.entry.child.n + 1), box)
    end
    return (box.item::Box).entry.child
end

# These have garbage of their own, and some let a part of it out.
@noinline first_of(entry::Entry) = entry.child.n
@noinline first_of(vector::AbstractVector) = vector[1]
@noinline function with_scratch(object, i)
    link = new_link(i, new_cell(i, i))
    bump!(object, first_of(shifted([i, i], 1)))
    return link.child.n
end
@noinline with_scratch_in_loop(object, k) = sum(j -> with_scratch(object, j), 1:k)
@noinline function adopt_one_of_two!(link, i)
    one, other = new_cell(i, i), new_cell(-i, -i)
    link.child = one
    return other.n
end
@noinline refill!(box, i) = (box.entry = new_entry(i, new_cell(i, i).n); nothing)
@noinline function keep_one_of_two!(world, i)
    one, other = new_link(i, new_cell(i, i)), new_cell(i, 1)
    isodd(i) && (world.child = one.child)
    return other.n
end
@noinline function fail_with_scratch!(world, wanted)
    scratch = new_cell(8, 8)
    throw_and_catch!(world, new_link(9, new_cell(9, 9)), wanted)
    return scratch.n
end

# A vector's whole `Memory` is compared, so the room that `push!` leaves must have a value.
@inline grow!(vector, i) = clear_spare_room!(push!(vector, i))
@inline function clear_spare_room!(vector)
    for index in (length(vector) + 1):length(vector.ref.mem)
        vector.ref.mem[index] = 0
    end
    return nothing
end

@noinline lent_to_blas(vector) = Int(BLAS.asum(Float64.(vector .& 255)))

# C is given no reference, and calls code that keeps a new object.
keep_new_cell(i) = keep!(WORLD, new_cell(i, i))
@noinline function keep_in_callback(i)
    return ccall(@cfunction(keep_new_cell, Cvoid, (Int,)), Cvoid, (Int,), i)
end
