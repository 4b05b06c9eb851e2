# BLAS and LAPACK.

using LinearAlgebra, Random

const LARGE = rand(Xoshiro(1), 4000, 4000) + 4000I

@testset "large calls stop, with $threads BLAS threads" for threads in (1, 2)
    BLAS.set_num_threads(threads)
    C = similar(LARGE)
    @test on_worker(() -> is_stopped(() -> LARGE * LARGE, 0.1))
    @test is_stopped(() -> BLAS.syrk!('U', 'N', 1.0, LARGE, 0.0, C), 0.05)
    @test is_stopped(() -> LAPACK.getrf!(copyto!(C, LARGE)), 0.05)
    @test is_stopped(() -> LAPACK.potrf!('U', copyto!(C, LARGE)), 0.05)
    @test is_stopped(() -> LAPACK.geqrt!(copyto!(C, LARGE), 36), 0.05)
    @test is_stopped(() -> LAPACK.getri!(copyto!(C, LARGE), collect(1:4000)), 0.05)
end
