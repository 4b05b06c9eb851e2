# Making a large call of BLAS or LAPACK as many small ones, with a check before each. The library is
# never interrupted, so this works with any BLAS and any number of its threads.

# Part of a matrix that a caller keeps alive. It is no `StridedArray`, so calls with it are not diverted.
struct Block{T} <: AbstractMatrix{T}
    start::Ptr{T}
    rows::Int
    columns::Int
    step::Int
end

Base.size(block::Block)::Dims{2} = (block.rows, block.columns)
Base.strides(block::Block)::Dims{2} = (1, block.step)
Base.unsafe_convert(::Type{Ptr{T}}, block::Block{T}) where {T} = block.start
Base.getindex(block::Block, row::Int, column::Int) = unsafe_load(address(block, row, column))

function address(block::Block{T}, row::Int, column::Int)::Ptr{T} where {T}
    return block.start + sizeof(T) * (row - 1 + (column - 1) * block.step)
end

const Span = UnitRange{Int}

function part(block::Block, rows::Span, columns::Span)::Block
    start = address(block, first(rows), first(columns))
    return Block(start, length(rows), length(columns), block.step)
end

rows_of(block::Block, rows::Span)::Block = part(block, rows, 1:block.columns)
columns_of(block::Block, columns::Span)::Block = part(block, 1:block.rows, columns)
is_square(block::Block, order::Int)::Bool = size(block) == (order, order)

# Libraries work on multiples of 256 or less, and their kernels on multiples of 8.
function halves(count::Int)::Tuple{Span, Span}
    half = count >= 512 ? (count + 256) ÷ 512 * 256 : count > 16 ? cld(count, 16) * 8 : count ÷ 2
    return 1:half, (half + 1):count
end

struct Pieces
    source::CancellationTokenSource
    # How many multiplications one piece may have.
    budget::Float64
end

# For each thread, in `Float64`. That is 50 ms at 43 GFlop/s. It is not measured, so results repeat.
const PIECE_MULTIPLICATIONS = Ref(2.0^30)
# A call with fewer bytes in its arrays is less than a piece.
const LEAST_BYTES = Ref(1 << 23)

function Pieces(source::CancellationTokenSource, ::Type{T})::Pieces where {T}
    threads = clamp(BLAS.get_num_threads(), 1, Sys.CPU_THREADS)
    cost = sizeof(real(T)) / 8 * (T <: Complex ? 4 : 1)
    return Pieces(source, PIECE_MULTIPLICATIONS[] * threads / cost)
end

# Whether a product of these sizes is one piece. If so, it is about to be computed, and this checks.
function begins_piece(pieces::Pieces, m::Int, n::Int, k::Int)::Bool
    # A thin product is limited by memory.
    work = Float64(max(m, 16)) * max(n, 16) * max(k, 16)
    work <= pieces.budget || max(m, n, k) <= 16 || return false
    stop_if_requested(pieces.source)
    return true
end

# The advice for a routine. `split(pieces, arguments...)` has blocks for matrices. It returns LAPACK's
# `info`, or `nothing` to leave the call, with any error in it, to the original.
struct InPieces{T, S, R}
    split::S
    # Makes the routine's value from `info` and its arguments.
    result::R
end

@inline function (advice::InPieces{T})(original, arguments::Vararg{Any, N}) where {T, N}
    if +(map(bytes_in, arguments)...) >= LEAST_BYTES[] && all(map(is_by_columns, arguments))
        info = GC.@preserve arguments inferencebarrier(run_in_pieces)(
            advice,
            map(argument -> as_operand(T, argument), arguments),
        )
        info isa Int && return advice.result(info, arguments...)
    end
    return original(arguments...)
end

function run_in_pieces(advice::InPieces{T}, operands::Tuple)::Union{Nothing, Int} where {T}
    source = governing_source()
    return source === nothing ? nothing : advice.split(Pieces(source, T), operands...)
end

bytes_in(array::AbstractArray)::Int = length(array) * sizeof(eltype(array))
bytes_in(_)::Int = 0

is_by_columns(array::AbstractArray)::Bool = stride(array, 1) == 1 &&
    stride(array, 2) >= size(array, 1) &&
    !isempty(array)
is_by_columns(_)::Bool = true

as_operand(::Type, array::AbstractArray)::Block = Block(
    pointer(array),
    size(array, 1),
    size(array, 2),
    stride(array, 2),
)
as_operand(T::Type, number::Number)::Number = convert(T, number)
as_operand(::Type, letter::AbstractChar)::Char = Char(letter)
as_operand(::Type, other) = other

last_argument(::Int, arguments::Vararg{Any, N}) where {N} = arguments[N]

const ELEMENTS = (Float64, Float32, ComplexF64, ComplexF32)
const Argument = Union{AbstractChar, Number, Function, StridedVecOrMat}

# Diverts a method for matrices of `T`, which takes arguments of these `types`.
function divert_to_pieces(split, method::Method, T::Type, types::Tuple, result = last_argument)
    advice = InPieces{T, typeof(split), typeof(result)}(split, result)
    divert(INSTEAD, advice, method; only = Tuple{map(_ -> Argument, types)...})
    operand(type) = type <: Array ? Block{eltype(type)} : type <: Number ? T : type
    T === Float64 && precompile(run_in_pieces, (typeof(advice), Tuple{map(operand, types)...}))
    return nothing
end
