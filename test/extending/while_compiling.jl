# Registers, switches and removes a pass while other threads compile.

using RustLowering, Test
include("c_passes.jl")

const SEVEN = cell(7)
compilers = [Threads.@spawn([magic_now() for _ in 1:60]) for _ in 1:3]
rounds = 0
while !all(istaskdone, compilers)
    unit = isodd(global rounds += 1) ? :function : :module
    with_pass("p", c_pass("rewrite_$unit"); unit, after = "JuliaLICM", data = SEVEN) do
        @test magic_now() == 7
        RustLowering.disable!("p")
        @test magic_now() == MAGIC
    end
end
@test rounds > 0
@test reduce(vcat, fetch.(compilers)) ⊆ (7, MAGIC)
