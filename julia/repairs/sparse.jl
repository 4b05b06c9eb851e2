# Updates that change which entries a sparse array stores. A stopped one is undone. The extension for
# SparseArrays loads this file.

using RustLowering: Internals, Transform
using RustLowering.Library: protected
using RustLowering.Repairs: divert!, is_working_copy, mending, snapshot, working_on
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

# How many entries an argument can make an update touch.
reach(array::AbstractArray, ::AbstractArray)::Int = length(array)
reach(::Colon, target::AbstractArray)::Int = maximum(size(target))
reach(::Any, ::AbstractArray)::Int = 1

# The advice for a method that updates its argument at `position`, or with `is_partial` some of it.
struct WholeUpdate{position, is_varargs, is_partial} end

function (::WholeUpdate{position, is_varargs, is_partial})(
    original,
    given::Vararg{Any, N},
) where {position, is_varargs, is_partial, N}
    arguments = is_varargs ? (given[1:(N - 1)]..., given[N]...) : given
    target = arguments[position]
    stored = buffers(target)
    (isempty(stored) || is_working_copy(stored[1])) && return original(arguments...)
    # An update of a few entries takes less time than the snapshot would.
    touched = target isa SubArray || !is_partial ?
        length(target) :
        maximum(argument -> argument === target ? 0 : reach(argument, target), arguments)
    touched < length(stored[end]) ÷ 8 && return protected(() -> original(arguments...))
    saved = map(snapshot, stored)
    return working_on(stored[1]) do
        mending(() -> original(arguments...), () -> foreach(copy!, stored, saved))
    end
end

const DIVERTS = IdDict{Method, Transform.Divert}()

for method in Internals.all_methods()
    Internals.moduleroot(method.module) === SparseArrays && !Internals.is_generated(method) ||
        continue
    occursin('!', String(method.name)) || continue
    f, types = Transform.callee_and_types(method)
    f isa Function && nameof(f) in LONG_UPDATES || continue
    # The update of one entry is left to stay whole.
    indices = nameof(f) === :setindex! ?
        types[3:end] :
        nameof(f) === :dropstored! ? types[2:end] : [Any]
    all(type -> type <: Integer, indices) && continue
    takes_function = nameof(f) in (:fkeep!, :map!) && !(types[1] <: AbstractArray)
    position = method.nargs - length(types) + takes_function
    is_partial = nameof(f) in (:setindex!, :dropstored!, :copyto!) && !any(Transform.is_code, types)
    advice = WholeUpdate{position, method.isva, is_partial}()
    divert!(DIVERTS, Transform.INSTEAD, advice, method; is_repair = true, home = @__MODULE__)
end

__init__()::Nothing = Transform.add_diverts(DIVERTS, @__MODULE__)
