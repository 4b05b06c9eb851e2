# BLAS level 3 in pieces. Each routine is halved until it is one piece. What is not on a diagonal
# becomes a general product.

# `alpha * op(left) * op(right)`.
struct Product{T}
    left_op::Char
    right_op::Char
    alpha::T
    left::Block{T}
    right::Block{T}
end

shape(op::Char, block::Block)::Dims{2} = op == 'N' ? size(block) : reverse(size(block))
depth(product::Product)::Int = shape(product.left_op, product.left)[2]

part(op::Char, block::Block, rows::Span, columns::Span)::Block = op == 'N' ?
    part(block, rows, columns) :
    part(block, columns, rows)

function part(product::Product, rows::Span, columns::Span, inner::Span)::Product
    (; left_op, right_op, alpha, left, right) = product
    left, right = part(left_op, left, rows, inner), part(right_op, right, inner, columns)
    return Product(left_op, right_op, alpha, left, right)
end

# With a zero `alpha`, BLAS does not read the factors.
function can_be_added(product::Product, C::Block)::Bool
    (; left_op, right_op, alpha, left, right) = product
    left_op in "NTC" && right_op in "NTC" && !iszero(alpha) || return false
    return shape(left_op, left)[1] == C.rows &&
        shape(right_op, right) == (depth(product), C.columns)
end

# A library cuts the inner dimension to about this by itself, so such cuts cost nothing.
const SHALLOW = 384

# `C = product + beta * C`.
function add!(pieces::Pieces, product::Product{T}, beta::T, C::Block{T})::Nothing where {T}
    (m, n), k = size(C), depth(product)
    if begins_piece(pieces, m, n, k)
        (; left_op, right_op, alpha, left, right) = product
        BLAS.gemm!(left_op, right_op, alpha, left, right, beta, C)
    elseif k > min(SHALLOW, max(m, n))
        for (inner, factor) in zip(halves(k), (beta, one(T)))
            add!(pieces, part(product, 1:m, 1:n, inner), factor, C)
        end
    elseif n >= m
        for columns in halves(n)
            add!(pieces, part(product, 1:m, columns, 1:k), beta, columns_of(C, columns))
        end
    else
        for rows in halves(m)
            add!(pieces, part(product, rows, 1:n, 1:k), beta, rows_of(C, rows))
        end
    end
    return nothing
end

# The same for one triangle of `C`, by the routine of that name.
function add_to_triangle!(
    pieces::Pieces,
    routine::Symbol,
    uplo::Char,
    product::Product{T},
    beta::T,
    C::Block{T},
)::Nothing where {T}
    (; left_op, right_op, alpha, left, right) = product
    n, k, has_two_terms = C.rows, depth(product), routine in (:syr2k!, :her2k!)
    if begins_piece(pieces, n, has_two_terms ? n : n ÷ 2, k)
        routine === :gemmt! && BLAS.gemmt!(uplo, left_op, right_op, alpha, left, right, beta, C)
        routine === :syrk! && BLAS.syrk!(uplo, left_op, alpha, left, beta, C)
        routine === :syr2k! && BLAS.syr2k!(uplo, left_op, alpha, left, right, beta, C)
        T <: Complex || return nothing
        routine === :herk! && BLAS.herk!(uplo, left_op, real(alpha), left, real(beta), C)
        routine === :her2k! && BLAS.her2k!(uplo, left_op, alpha, left, right, real(beta), C)
    elseif k > min(SHALLOW, n)
        for (inner, factor) in zip(halves(k), (beta, one(T)))
            add_to_triangle!(pieces, routine, uplo, part(product, 1:n, 1:n, inner), factor, C)
        end
    else
        for span in halves(n)
            diagonal = part(product, span, span, 1:k)
            add_to_triangle!(pieces, routine, uplo, diagonal, beta, part(C, span, span))
        end
        rows, columns = corner(uplo, n)
        add!(pieces, part(product, rows, columns, 1:k), beta, part(C, rows, columns))
        has_two_terms || return nothing
        second = Product(left_op, right_op, routine === :her2k! ? conj(alpha) : alpha, right, left)
        add!(pieces, part(second, rows, columns, 1:k), one(T), part(C, rows, columns))
    end
    return nothing
end

# The rows and columns of the quarter that is off the diagonal and in the triangle.
corner(uplo::Char, order::Int)::Tuple{Span, Span} = uplo == 'U' ?
    halves(order) :
    reverse(halves(order))

# A square matrix multiplies from a `side`. These are the parts of the other factor that meet a part
# of the square one, and those that are independent of each other.
meeting(side::Char, B::Block, span::Span)::Block = (side == 'L' ? rows_of : columns_of)(B, span)
across(side::Char, B::Block, span::Span)::Block = (side == 'L' ? columns_of : rows_of)(B, span)
breadth(side::Char, B::Block)::Int = side == 'L' ? B.columns : B.rows

from_side(side::Char, op::Char, alpha, A::Block, B::Block)::Product = side == 'L' ?
    Product(op, 'N', alpha, A, B) :
    Product('N', op, alpha, B, A)

can_multiply(side::Char, uplo::Char, alpha, A::Block, B::Block)::Bool = side in "LR" &&
    uplo in "UL" &&
    !iszero(alpha) &&
    is_square(A, side == 'L' ? B.rows : B.columns)

# `symm!` if the other triangle of `A` is the transpose (`mirror` is 'T'), and `hemm!` for 'C'.
function add_symmetric!(
    pieces::Pieces,
    mirror::Char,
    side::Char,
    uplo::Char,
    alpha::T,
    A::Block{T},
    B::Block{T},
    beta::T,
    C::Block{T},
)::Nothing where {T}
    order, count = A.rows, breadth(side, B)
    again(A, B, C) = add_symmetric!(pieces, mirror, side, uplo, alpha, A, B, beta, C)
    if begins_piece(pieces, order, order, count)
        routine = T <: Complex && mirror == 'C' ? BLAS.hemm! : BLAS.symm!
        routine(side, uplo, alpha, A, B, beta, C)
    elseif count > 2order
        foreach(span -> again(A, across(side, B, span), across(side, C, span)), halves(count))
    else
        stored = part(A, corner(uplo, order)...)
        ops = (uplo == 'U') == (side == 'L') ? ('N', mirror) : (mirror, 'N')
        for (own, other, op) in zip(halves(order), reverse(halves(order)), ops)
            again(part(A, own, own), meeting(side, B, own), meeting(side, C, own))
            product = from_side(side, op, alpha, stored, meeting(side, B, other))
            add!(pieces, product, one(T), meeting(side, C, own))
        end
    end
    return nothing
end

struct Triangle{T}
    side::Char
    uplo::Char
    op::Char
    diagonal::Char
    matrix::Block{T}
end

# `trsm!` if it `solves`, and otherwise `trmm!`.
function apply!(
    pieces::Pieces,
    solves::Bool,
    triangle::Triangle{T},
    alpha::T,
    B::Block{T},
)::Nothing where {T}
    (; side, uplo, op, diagonal, matrix) = triangle
    order, count = matrix.rows, breadth(side, B)
    if begins_piece(pieces, order, order ÷ 2, count)
        (solves ? BLAS.trsm! : BLAS.trmm!)(side, uplo, op, diagonal, alpha, matrix, B)
    elseif count > 4order || order <= 16
        for span in halves(count)
            apply!(pieces, solves, triangle, alpha, across(side, B, span))
        end
    else
        is_upper = (uplo == 'U') == (op == 'N')
        # One half of the result depends on both halves of `B`.
        alone, dependent = is_upper == (side == 'L') ? reverse(halves(order)) : halves(order)
        half(span) = Triangle(side, uplo, op, diagonal, part(matrix, span, span))
        stored = part(matrix, corner(uplo, order)...)
        from, to = meeting(side, B, alone), meeting(side, B, dependent)
        if solves
            apply!(pieces, solves, half(alone), alpha, from)
            add!(pieces, from_side(side, op, -one(T), stored, from), alpha, to)
            apply!(pieces, solves, half(dependent), one(T), to)
        else
            apply!(pieces, solves, half(dependent), alpha, to)
            add!(pieces, from_side(side, op, alpha, stored, from), one(T), to)
            apply!(pieces, solves, half(alone), alpha, from)
        end
    end
    return nothing
end

# The routines, with the arguments of their methods.

function split_gemm(pieces::Pieces, left_op, right_op, alpha, A, B, beta, C)::Union{Nothing, Int}
    product = Product(left_op, right_op, alpha, A, B)
    can_be_added(product, C) || return nothing
    add!(pieces, product, beta, C)
    return 0
end

struct SplitUpdate{routine} end

function (::SplitUpdate{routine})(
    pieces::Pieces,
    uplo,
    left_op,
    right_op,
    alpha,
    A,
    B,
    beta,
    C,
)::Union{Nothing, Int} where {routine}
    product = Product(left_op, right_op, alpha, A, B)
    uplo in "UL" && C.rows == C.columns && can_be_added(product, C) || return nothing
    add_to_triangle!(pieces, routine, uplo, product, beta, C)
    return 0
end

function (split::SplitUpdate{routine})(
    pieces::Pieces,
    uplo,
    op,
    alpha,
    A,
    B,
    beta,
    C,
) where {routine}
    mirror = routine in (:herk!, :her2k!) ? 'C' : 'T'
    op == 'N' && return split(pieces, uplo, op, mirror, alpha, A, B, beta, C)
    is_valid = op == mirror || eltype(C) <: Real
    return is_valid ? split(pieces, uplo, op, 'N', alpha, A, B, beta, C) : nothing
end

(split::SplitUpdate)(pieces::Pieces, uplo, op, alpha, A, beta, C) = split(
    pieces,
    uplo,
    op,
    alpha,
    A,
    A,
    beta,
    C,
)

struct SplitSymmetric{mirror} end

function (::SplitSymmetric{mirror})(pieces::Pieces, side, uplo, alpha, A, B, beta, C) where {mirror}
    can_multiply(side, uplo, alpha, A, B) && size(B) == size(C) || return nothing
    add_symmetric!(pieces, mirror, side, uplo, alpha, A, B, beta, C)
    return 0
end

struct SplitTriangular{solves} end

function (::SplitTriangular{solves})(pieces::Pieces, side, uplo, op, diagonal, alpha, A, B)::Union{
    Nothing,
    Int,
} where {solves}
    can_multiply(side, uplo, alpha, A, B) && op in "NTC" && diagonal in "NU" || return nothing
    apply!(pieces, solves, Triangle(side, uplo, op, diagonal, A), alpha, B)
    return 0
end

for T in ELEMENTS
    M, R = Matrix{T}, real(T)
    routines = Any[
        (BLAS.gemm!, split_gemm, (Char, Char, T, M, M, T, M)),
        (BLAS.gemmt!, SplitUpdate{:gemmt!}(), (Char, Char, Char, T, M, M, T, M)),
        (BLAS.syrk!, SplitUpdate{:syrk!}(), (Char, Char, T, M, T, M)),
        (BLAS.syr2k!, SplitUpdate{:syr2k!}(), (Char, Char, T, M, M, T, M)),
        (BLAS.symm!, SplitSymmetric{'T'}(), (Char, Char, T, M, M, T, M)),
        (BLAS.trmm!, SplitTriangular{false}(), (Char, Char, Char, Char, T, M, M)),
        (BLAS.trsm!, SplitTriangular{true}(), (Char, Char, Char, Char, T, M, M)),
    ]
    T <: Complex &&
        push!(
            routines,
            (BLAS.herk!, SplitUpdate{:herk!}(), (Char, Char, R, M, R, M)),
            (BLAS.her2k!, SplitUpdate{:her2k!}(), (Char, Char, T, M, M, R, M)),
            (BLAS.hemm!, SplitSymmetric{'C'}(), (Char, Char, T, M, M, T, M)),
        )
    for (f, split, types) in routines
        divert_to_pieces(split, which(f, types), T, types)
    end
end
