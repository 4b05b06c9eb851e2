# The results of BLAS and LAPACK in pieces.

using LinearAlgebra, Random
using RustLowering: Foreign

# Small matrices have many pieces.
BLAS.set_num_threads(1)
Foreign.LEAST_BYTES[] = 0
Foreign.PIECE_MULTIPLICATIONS[] = 20_000

Base.@nospecializeinfer function agrees(@nospecialize(f), @nospecialize(arguments...))
    own(argument) = argument isa Array ? copy(argument) : argument
    expected, given = f(map(own, arguments)...), Any[map(own, arguments)...]
    call = Ref{Any}(f)
    return is_close(limited(() -> call[](given...)), expected)
end

is_close(a::Tuple, b::Tuple) = all(map(is_close, a, b))
is_close(a, b) = typeof(a) == typeof(b) && (eltype(a) <: Integer ? a == b : a ≈ b)

@testset "pieces give the library's result for $T" for T in (Float64, ComplexF32)
    random = Xoshiro(2)
    matrix(m, n, op = 'N') = op == 'N' ? randn(random, T, m, n) : randn(random, T, n, m)
    alpha, beta = randn(random, T, 2)
    for (m, n, k) in ((70, 45, 90), (33, 400, 20), (150, 1, 530))
        for a in "NTC", b in "NTC"
            A, B = matrix(m, k, a), matrix(k, n, b)
            @test agrees(BLAS.gemm!, a, b, alpha, A, B, beta, matrix(m, n))
            @test agrees(BLAS.gemm!, a, b, true, A, B, false, fill(T(NaN), m, n))
        end
        for uplo in "UL", op in "NT"
            A, B, C = matrix(m, k, op), matrix(m, k, op), matrix(m, m)
            @test agrees(BLAS.syrk!, uplo, op, alpha, A, beta, C)
            @test agrees(BLAS.syr2k!, uplo, op, alpha, A, B, beta, C)
            @test agrees(BLAS.gemmt!, uplo, op, 'N', alpha, A, matrix(k, m), beta, C)
            T <: Complex || continue
            op = op == 'N' ? op : 'C'
            @test agrees(BLAS.herk!, uplo, op, real(alpha), A, real(beta), C)
            @test agrees(BLAS.her2k!, uplo, op, alpha, A, B, real(beta), C)
        end
        S = matrix(m, m) / m + 2I
        for side in "LR", uplo in "UL"
            B = matrix(m, n, side == 'L' ? 'N' : 'T')
            for f in (T <: Complex ? (BLAS.symm!, BLAS.hemm!) : (BLAS.symm!,))
                @test agrees(f, side, uplo, alpha, S, B, beta, reverse(B))
            end
            for f in (BLAS.trmm!, BLAS.trsm!), op in "NTC", diagonal in "NU"
                @test agrees(f, side, uplo, op, diagonal, alpha, S, B)
            end
        end
        @test agrees(LAPACK.getrf!, matrix(m, k))
        @test agrees(LAPACK.geqrt!, matrix(m, k), zeros(T, 8, min(m, k)))
        factors, pivots = LAPACK.getrf!(S[randperm(random, m), :])
        for op in "NTC"
            @test agrees(LAPACK.getrs!, op, factors, pivots, matrix(m, n))
            @test agrees(LAPACK.trtrs!, 'U', op, 'N', S, matrix(m, n))
        end
        @test agrees(LAPACK.getri!, factors, pivots)
        for uplo in "UL"
            @test all(diagonal -> agrees(LAPACK.trtri!, uplo, diagonal, S), "NU")
            @test agrees(LAPACK.potrf!, uplo, S'S)
            @test agrees(LAPACK.potrs!, uplo, LAPACK.potrf!(uplo, S'S)[1], matrix(m, n))
        end
    end
end

@testset "views, failures and errors" begin
    A = rand(Xoshiro(3), 100, 100)
    inner, singular, indefinite = view(A, 3:80, 5:82), copy(A), A'A + I
    singular[:, 77] .= 0
    indefinite[77, 77] = -1
    @test agrees(BLAS.gemm!, 'N', 'T', 1.0, inner, inner, 0.0, zeros(78, 78))
    @test limited(() -> LAPACK.getrf!(copy(singular)))[3] == 77
    @test limited(() -> LAPACK.potrf!('U', indefinite))[2] == 77
    @test_throws ArgumentError limited(() -> LAPACK.getrf!(fill(NaN, 100, 100)))
    @test_throws SingularException limited(() -> LAPACK.trtrs!('U', 'N', 'N', zero(A), copy(A)))
    @test_throws SingularException limited(() -> inv(singular))
    wide = rand(Xoshiro(4), 300, 300)
    @test limited(() -> inv(wide)) ≈ inv(wide)
    @test_throws DimensionMismatch limited(() -> BLAS.gemm!('N', 'N', 1.0, A, inner, 0.0, copy(A)))
end
