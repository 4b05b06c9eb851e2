# The objects that generated programs work on, and how a run's outcome is described.

# `stamp` never changes after construction, so a watcher can tell if the object has been recycled.
mutable struct Cell
    stamp::Int
    n::Int
end

mutable struct Link
    stamp::Int
    child::Cell
end

# It is stored inline, and has a reference.
struct Entry
    n::Int
    child::Cell
end

mutable struct Box
    stamp::Int
    entry::Entry
    item::Any
end

# What outlives a run. It is old, so that stores into it need their barriers.
mutable struct World
    child::Cell
    @atomic shared::Cell
    entry::Entry
    @atomic shared_entry::Entry
    const cells::Vector{Cell}
    const kept::Vector{Any}
    const watched::Vector{Tuple{WeakRef, Int}}
    const tasks::Vector{Task}
    collections::Int
    faults::Int
end

const NOBODY = Cell(0, 0)
const NO_ENTRY = Entry(0, NOBODY)
const WORLD = World(NOBODY, NOBODY, NO_ENTRY, NO_ENTRY, fill(NOBODY, 4), [], [], [], 0, 0)

# Collections are slow, so a run gets only so many. Two make an object old.
const MAX_COLLECTIONS = 4

function reset!(world)
    world.child = NOBODY
    @atomic world.shared = NOBODY
    world.entry = NO_ENTRY
    @atomic world.shared_entry = NO_ENTRY
    fill!(world.cells, NOBODY)
    foreach(empty!, (world.kept, world.watched, world.tasks))
    NOBODY.n = world.collections = world.faults = 0
    return world
end

gc_bits(object) = GC.@preserve object unsafe_load(Ptr{UInt}(address(object)), 0) & 3
# fatou-ignore discouraged-function: callers preserve the object
address(object) = pointer_from_objref(object)

# The collector's invariant: an old object that is not remembered has no unmarked child.
lacks_barrier(parent, child) = gc_bits(parent) == 3 && gc_bits(child) & 1 == 0

function audit!(world)
    memory = world.cells.ref.mem
    broken = lacks_barrier(world, world.child) ||
        lacks_barrier(world, world.entry.child) ||
        any(c -> lacks_barrier(memory, c), memory)
    if broken
        world.faults += 1
        # Repair it, so that the process survives to report it.
        foreach(
            parent -> ccall(:jl_gc_queue_root, Cvoid, (Any,), parent),
            filter(p -> gc_bits(p) == 3, Any[world, memory]),
        )
    end
    return nothing
end

# Text that gives each object's contents, and a number in place of its identity.
function describe(io, object, seen::IdDict{Any, Int})
    @nospecialize object
    if ismutable(object) && !(object isa Union{String, Symbol})
        haskey(seen, object) && return print(io, '#', seen[object], ' ')
        seen[object] = length(seen)
    end
    if object isa Union{Int, Nothing}
        print(io, object, ' ')
    elseif object isa Vector{Int}
        describe(io, object.ref.mem, seen)
    elseif object isa AbstractVector
        print(io, '[')
        for index in 1:(length(object)::Int)
            describe(io, object[index], seen)
        end
        print(io, ']')
    elseif object isa BoundsError
        describe(io, object.a, seen)
    else
        print(io, '(')
        for index in 1:nfields(object)
            describe(io, getfield(object, index), seen)
        end
        print(io, ')')
    end
    return nothing
end

# Runs a program, and describes all that it has left behind.
function outcome(@nospecialize(program), n, k)
    world = reset!(WORLD)
    result = try
        Base.invokelatest(program, world, n, k)
    catch error
        error isa Union{Cell, Link, Box, Vector, BoundsError} || rethrow()
        error
    end
    audit!(world)
    answers = Any[fetch(task) for task in world.tasks]
    for (reference, stamp) in world.watched
        object = reference.value
        object === nothing || object.stamp == stamp || (world.faults += 1)
    end
    left = Any[result, world.child, (@atomic world.shared), world.cells, world.kept, answers]
    push!(left, world.entry, @atomic world.shared_entry)
    return sprint(describe, left, IdDict{Any, Int}()) * " faults: $(world.faults)"
end
