# Runs generator.ll in Julia's JIT.

using RustLowering

RustLowering.enable!("rust-coro-cleanup")

const IR = read(joinpath(@__DIR__, "generator.ll"), String)

start() = Base.llvmcall((IR, "start"), Ptr{Cvoid}, Tuple{})
take(g) = Base.llvmcall((IR, "take"), Int64, Tuple{Ptr{Cvoid}}, g)
finish(g) = Base.llvmcall((IR, "finish"), Cvoid, Tuple{Ptr{Cvoid}}, g)

# Two at once, one at twice the pace of the other.
function interleave(count)
    slow, fast = start(), start()
    pairs = [(take(slow), (take(fast); take(fast))) for _ in 1:count]
    foreach(finish, (slow, fast))
    return pairs
end

println(interleave(6))
println(RustLowering.stats()["rust-coro-cleanup"].changed > 0)
