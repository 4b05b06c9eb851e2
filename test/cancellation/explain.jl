# What `explain` reports.

include("common.jl")

@noinline pure_helper(x) = scramble(x)

function mixed(v, n)
    @cancel_check
    x = UInt(n)
    for _ in 1:n
        x = pure_helper(x)
    end
    for i in eachindex(v)
        v[i] = x
    end
    @ccall usleep(0::Cuint)::Cint
    println(devnull, Any[v][1])
    return x
end
const MIXED_ENDS = @__LINE__() - 1

@testset "explain" begin
    found = explain(mixed, (Vector{UInt}, Int)).findings
    at(offset, kind) = only(f for f in found if MIXED_ENDS + offset in f.lines && f.kind === kind)
    @test all(f -> f.file == @__FILE__, found)
    @test at(-8, :loop).status === :region
    @test at(-8, :call).text == "call to pure_helper is covered by a region"
    @test at(-5, :loop).text ==
        "loop cannot be stopped: it has a side effect, a store on line $(MIXED_ENDS - 5), and no poll"
    @test occursin(r"call to usleep .* foreign code", at(-3, :call).text)
    @test occursin(
        "$(basename(@__FILE__)):",
        sprint(show, MIME"text/plain"(), explain(mixed, (Vector{UInt}, Int))),
    )

    @test loops_of(count_up, (Int,)) == [:region]
    @cancellable nested!(m) = for j in axes(m, 2), i in 1:4
        @inbounds m[i, j] = scramble(m[i, j])
    end
    @test loops_of(nested!, (Matrix{UInt},)) ⊆ [:polls, :short]
    # The entry, and the outer loop.
    @test count(r"call .*void @rl_attend", ir_of(nested!, (Matrix{UInt},))) == 2
    @test_throws "concrete" explain(count_up, (Integer,))
    @test_throws "no method" explain(count_up, (Int, Int))
end

function unmodified!(v, io, others)
    for i in eachindex(v)
        v[i] = scramble(v[i])
    end
    sort!(v)
    write(io, "text")
    println(devnull, others[1])
    return sin(v[1] / 3)
end

@testset "explain with autocancel" begin
    function statuses()
        found = explain(unmodified!, (Vector{UInt}, IOBuffer, Vector{Any})).findings
        status(text) = only(f.status for f in found if startswith(f.text, text))
        return map(
            status,
            ("loop", "call to sort!", "call to unsafe_write", "dynamic call", "call to sin"),
        )
    end
    @test statuses()[1:4] == (:unstoppable, :unstoppable, :unstoppable, :unstoppable)
    RustLowering.autocancel!(true)
    @test statuses() == (:polls, :polls, :unstoppable, :polls, :short)
end
