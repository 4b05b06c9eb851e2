# Updates that change which entries a sparse array stores. A stopped one is undone. The extension for
# SparseArrays loads this file.

using RustLowering: Internals, Transform
using RustLowering.Repairs: WorkingCopy, divert!, mending, snapshot
using SparseArrays: SparseArrays, SparseMatrixCSC, SparseVector, nonzeros, rowvals

const LONG_UPDATES = (
    :circshift!,
    :copy!,
    :copyto!,
    :copytrito!,
    :dropstored!,
    :fill!,
    :fkeep!,
    :ftranspose!,
    :halfperm!,
    :kron!,
    :map!,
    :permute!,
    :reverse!,
    :setindex!,
    :sort!,
)

buffers(matrix::SparseMatrixCSC)::Tuple = (matrix.colptr, rowvals(matrix), nonzeros(matrix))
buffers(vector::SparseVector)::Tuple = (rowvals(vector), nonzeros(vector))
buffers(array::AbstractArray)::Tuple = parent(array) === array ? () : buffers(parent(array))
buffers(::Any)::Tuple = ()

# The advice for a method that updates its argument at `position`.
struct WholeUpdate{position, is_varargs} end

function (::WholeUpdate{position, is_varargs})(original, given::Vararg{Any, N}) where {position, is_varargs, N}
    arguments = is_varargs ? (given[1:(N - 1)]..., given[N]...) : given
    stored, storage = buffers(arguments[position]), task_local_storage()
    outer = get(storage, WorkingCopy, nothing)
    (isempty(stored) || outer === stored[1]) && return original(arguments...)
    saved = map(snapshot, stored)
    try
        storage[WorkingCopy] = stored[1]
        return mending(() -> original(arguments...), () -> foreach(copy!, stored, saved))
    finally
        storage[WorkingCopy] = outer
    end
end

const DIVERTS = IdDict{Method, Transform.Divert}()

for method in Internals.all_methods()
    Internals.moduleroot(method.module) === SparseArrays && !Internals.is_generated(method) || continue
    f, types = Transform.callee_and_types(method)
    f isa Function && nameof(f) in LONG_UPDATES || continue
    # One entry takes no longer than the snapshot would.
    indices = nameof(f) === :setindex! ? types[3:end] : nameof(f) === :dropstored! ? types[2:end] : [Any]
    all(type -> type <: Integer, indices) && continue
    takes_function = nameof(f) in (:fkeep!, :map!) && !(types[1] <: AbstractArray)
    position = method.nargs - length(types) + takes_function
    advice = WholeUpdate{position, method.isva}()
    divert!(DIVERTS, Transform.INSTEAD, advice, method; is_repair = true, home = @__MODULE__)
end

__init__()::Nothing = Transform.add_diverts(DIVERTS, @__MODULE__)
