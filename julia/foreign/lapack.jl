# LAPACK's LU, Cholesky and QR factorisations in pieces, solving with the first two, and inverses. Its own calls
# of BLAS cannot be reached, so these are its block algorithms with ours.

const Pivots = Block{BLAS.BlasInt}

conjugate_op(::Block{T}) where {T} = T <: Complex ? 'C' : 'T'

function solve!(
    pieces::Pieces,
    side::Char,
    uplo::Char,
    op::Char,
    diagonal::Char,
    A::Block,
    B::Block,
)
    return apply!(pieces, true, Triangle(side, uplo, op, diagonal, A), one(eltype(B)), B)
end

function swap!(here::Ptr{T}, there::Ptr{T})::Nothing where {T}
    moved = unsafe_load(here)
    unsafe_store!(here, unsafe_load(there))
    unsafe_store!(there, moved)
    return nothing
end

are_pivots(pivots::Pivots)::Bool = all(row -> 1 <= pivots[row, 1] <= pivots.rows, 1:pivots.rows)
has_zero_on_diagonal(A::Block)::Bool = any(row -> iszero(A[row, row]), 1:A.rows)

function swap_rows!(pieces::Pieces, A::Block, pivots::Pivots, rows::AbstractRange{Int})::Nothing
    for column in 1:A.columns
        column % 64 == 0 && stop_if_requested(pieces.source)
        for row in rows
            swap!(address(A, row, column), address(A, Int(pivots[row, 1]), column))
        end
    end
    return nothing
end

function factor_lu!(pieces::Pieces, A::Block{T}, pivots::Pivots)::Int where {T}
    (m, n), order = size(A), min(size(A)...)
    if begins_piece(pieces, m, n, order) || order <= 16
        vector = unsafe_wrap(Array, pivots.start, order)
        return LAPACK.getrf!(A, vector; check = false)[3]
    end
    top, rest = halves(order)
    below, right = first(rest):m, first(rest):n
    info = factor_lu!(pieces, columns_of(A, top), pivots)
    swap_rows!(pieces, columns_of(A, right), pivots, top)
    solve!(pieces, 'L', 'L', 'N', 'U', part(A, top, top), part(A, top, right))
    update = Product('N', 'N', -one(T), part(A, below, top), part(A, top, right))
    add!(pieces, update, one(T), part(A, below, right))
    later = factor_lu!(pieces, part(A, below, right), rows_of(pivots, rest))
    foreach(row -> unsafe_store!(pivots.start, pivots[row, 1] + length(top), row), rest)
    swap_rows!(pieces, columns_of(A, top), pivots, rest)
    return info != 0 || later == 0 ? info : later + length(top)
end

function split_getrf(pieces::Pieces, check, _, A::Block, pivots::Pivots)::Union{Nothing, Int}
    pivots.rows >= min(size(A)...) || return nothing
    for column in 1:(iszero(check) ? 0 : A.columns)
        column % 64 == 0 && stop_if_requested(pieces.source)
        count(row -> isfinite(A[row, column]), 1:A.rows) == A.rows || return nothing
    end
    return factor_lu!(pieces, A, pivots)
end

function split_potrf(pieces::Pieces, uplo::Char, A::Block{T})::Union{Nothing, Int} where {T}
    order, op = A.rows, conjugate_op(A)
    uplo in "UL" && is_square(A, order) || return nothing
    begins_piece(pieces, order, order, order ÷ 4) && return LAPACK.potrf!(uplo, A)[2]
    top, rest = halves(order)
    info = split_potrf(pieces, uplo, part(A, top, top))::Int
    info == 0 || return info
    stored = part(A, corner(uplo, order)...)
    solve!(pieces, uplo == 'U' ? 'L' : 'R', uplo, op, 'N', part(A, top, top), stored)
    update = Product((uplo == 'U' ? (op, 'N') : ('N', op))..., -one(T), stored, stored)
    routine = T <: Complex ? :herk! : :syrk!
    add_to_triangle!(pieces, routine, uplo, update, one(T), part(A, rest, rest))
    info = split_potrf(pieces, uplo, part(A, rest, rest))::Int
    return info == 0 ? 0 : info + length(top)
end

function split_geqrt(pieces::Pieces, A::Block, factors::Block)::Union{Nothing, Int}
    (m, n), order, width = size(A), min(size(A)...), factors.rows
    width <= order <= factors.columns || return nothing
    for start in 1:width:order
        panel = start:min(start + width - 1, order)
        reflectors, factor = part(A, start:m, panel), part(factors, 1:length(panel), panel)
        stop_if_requested(pieces.source)
        LAPACK.geqrt!(reflectors, factor)
        last(panel) < n &&
            reflect!(pieces, reflectors, factor, part(A, start:m, (last(panel) + 1):n))
    end
    return 0
end

function reflect!(pieces::Pieces, reflectors::Block, factor::Block, C::Block)::Nothing
    # Two products, which are thin and so run at half speed.
    if begins_piece(pieces, C.rows, C.columns, 4 * factor.rows) || C.columns <= 16
        LAPACK.gemqrt!('L', conjugate_op(C), reflectors, factor, C)
    else
        foreach(
            span -> reflect!(pieces, reflectors, factor, columns_of(C, span)),
            halves(C.columns),
        )
    end
    return nothing
end

function split_getrs(pieces::Pieces, op::Char, A::Block, pivots::Pivots, B::Block)::Union{
    Nothing,
    Int,
}
    order = B.rows
    op in "NTC" && is_square(A, order) && pivots.rows == order || return nothing
    are_pivots(pivots) || return nothing
    op == 'N' && swap_rows!(pieces, B, pivots, 1:order)
    for uplo in (op == 'N' ? "LU" : "UL")
        solve!(pieces, 'L', uplo, op, uplo == 'L' ? 'U' : 'N', A, B)
    end
    op == 'N' || swap_rows!(pieces, B, pivots, order:-1:1)
    return 0
end

function split_potrs(pieces::Pieces, uplo::Char, A::Block, B::Block)::Union{Nothing, Int}
    uplo in "UL" && is_square(A, B.rows) || return nothing
    for op in (uplo == 'U' ? (conjugate_op(A), 'N') : ('N', conjugate_op(A)))
        solve!(pieces, 'L', uplo, op, 'N', A, B)
    end
    return 0
end

function split_trtrs(pieces::Pieces, uplo, op, diagonal, A::Block, B::Block)::Union{Nothing, Int}
    is_square(A, B.rows) || return nothing
    diagonal == 'N' && has_zero_on_diagonal(A) && return nothing
    return SplitTriangular{true}()(pieces, 'L', uplo, op, diagonal, one(eltype(B)), A, B)
end

function split_trtri(pieces::Pieces, uplo::Char, diagonal::Char, A::Block)::Union{Nothing, Int}
    uplo in "UL" && diagonal in "NU" && is_square(A, A.rows) || return nothing
    diagonal == 'N' && has_zero_on_diagonal(A) && return nothing
    invert_triangle!(pieces, uplo, diagonal, A)
    return 0
end

function invert_triangle!(
    pieces::Pieces,
    uplo::Char,
    diagonal::Char,
    A::Block{T},
)::Nothing where {T}
    order = A.rows
    begins_piece(pieces, order, order, order ÷ 4) &&
        (LAPACK.trtri!(uplo, diagonal, A); return nothing)
    rows, columns = corner(uplo, order)
    for (side, span, sign) in (('L', rows, -one(T)), ('R', columns, one(T)))
        half = Triangle(side, uplo, 'N', diagonal, part(A, span, span))
        apply!(pieces, true, half, sign, part(A, rows, columns))
        invert_triangle!(pieces, uplo, diagonal, half.matrix)
    end
    return nothing
end

# How many columns of the lower factor are moved aside at a time.
const INVERSE_PANEL = 256

# The inverse times the lower factor is the inverse of the upper one. That is solved from the right.
function split_getri(pieces::Pieces, A::Block{T}, pivots::Pivots)::Union{Nothing, Int} where {T}
    order = pivots.rows
    is_square(A, order) && are_pivots(pivots) && !has_zero_on_diagonal(A) || return nothing
    invert_triangle!(pieces, 'U', 'N', A)
    work = Matrix{T}(undef, order, min(order, INVERSE_PANEL))
    GC.@preserve work for start in reverse(1:INVERSE_PANEL:order)
        panel = start:min(start + INVERSE_PANEL - 1, order)
        lower, later = columns_of(as_operand(T, work), 1:length(panel)), (last(panel) + 1):order
        for (index, column) in enumerate(panel), row in (column + 1):order
            work[row, index] = A[row, column]
            unsafe_store!(address(A, row, column), zero(T))
        end
        update = Product('N', 'N', -one(T), columns_of(A, later), rows_of(lower, later))
        isempty(later) || add!(pieces, update, one(T), columns_of(A, panel))
        solve!(pieces, 'R', 'L', 'N', 'U', rows_of(lower, panel), columns_of(A, panel))
    end
    for column in order:-1:1
        column % 64 == 0 && stop_if_requested(pieces.source)
        foreach(
            row -> swap!(address(A, row, column), address(A, row, Int(pivots[column, 1]))),
            1:order,
        )
    end
    return 0
end

first_argument(::Int, A, _) = A
lu_result(info::Int, _, _, A, pivots) = (A, pivots, BLAS.BlasInt(info))
cholesky_result(info::Int, _, A) = (A, BLAS.BlasInt(info))
qr_result(::Int, A, factors) = (A, factors)

for T in ELEMENTS
    M, P = Matrix{T}, Vector{BLAS.BlasInt}
    body = keyword_body(LAPACK.getrf!, (M, P))
    divert_to_pieces(split_getrf, body, T, (Bool, typeof(LAPACK.getrf!), M, P), lu_result)
    for (f, split, types, result) in (
            (LAPACK.potrf!, split_potrf, (Char, M), cholesky_result),
            (LAPACK.geqrt!, split_geqrt, (M, M), qr_result),
            (LAPACK.getrs!, split_getrs, (Char, M, P, M), last_argument),
            (LAPACK.potrs!, split_potrs, (Char, M, M), last_argument),
            (LAPACK.trtri!, split_trtri, (Char, Char, M), last_argument),
            (LAPACK.getri!, split_getri, (M, P), first_argument),
            (LAPACK.trtrs!, split_trtrs, (Char, Char, Char, M, M), last_argument),
        )
        divert_to_pieces(split, which(f, types), T, types, result)
    end
end
