# Whether these parts of all.jl pass, or with none all of it.
function streams_pass(threads, autocancel, parts...)
    resolver = joinpath(mktempdir(), "slow_resolver.so")
    run(`cc -O1 -shared -fPIC -o $resolver $(joinpath(@__DIR__, "slow_resolver.c")) -ldl`)
    env = ["LD_PRELOAD" => resolver, "RUSTLOWERING_AUTOCANCEL" => string(Int(autocancel))]
    return passes_in_child(`-t$threads $(joinpath(@__DIR__, "all.jl")) $parts`; env, limit = 420)
end
