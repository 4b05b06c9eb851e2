# Loops that are cut into strips give the same results, and stay vectorised.

include("common.jl")

using Random: Xoshiro

@testset "strips cover exactly the loop's iterations" begin
    @cancellable function running!(v, first, last, stop)
        total = 0
        @inbounds for i in first:last
            total += i
            v[i] = total
            i == stop && return -total
        end
        return total
    end
    for n in (0, 1, 16383, 16384, 16385, 32768, 40_000), stop in (0, 16384, 16385)
        v, last = zeros(Int, 40_001), 0 < stop <= n ? stop : n
        @test running!(v, 1, n, stop) == (last == stop > 0 ? -1 : 1) * sum(1:last)
        @test v == [cumsum(1:last); zeros(Int, 40_001 - last)]
    end
end

const WORK = [
    "s += v[(i % Int) & 1023 + 1] += i % Int",
    "v[1] += 1; (a, b) = (b, a + b)",
    "v[(i % Int) & 7 + 1] ⊻= s; s = 3s + 1; (k += 1) == stop && break",
    "(k += 1) == stop && return (-1, s, a, i); v[2] += a; a = b; b = i % Int",
    "isodd(i) && (v[3] += 1); s = max(s, i % Int); (k += 1) == stop && error()",
]
const SHAPES = [
    "for i in low:high; WORK; end",
    "for i in high:-1:low; WORK; end",
    "for i in low:oftype(low, 3):high; WORK; end",
    "i = low; while true; WORK; i += one(i); i == high && break; end",
    "i = low; while i < high; WORK; i += one(i); end",
    "for i in items; WORK; end",
    "for (j, i) in enumerate(items); a += j; WORK; end",
]

@testset "generated loops agree with the plain ones" begin
    random = Xoshiro(1)
    for shape in SHAPES, work in WORK, rounds in ("1:1", "1:(stop % 2 + 2)")
        T = rand(random, (Int8, UInt16, Int16, Int32, UInt32, Int, Int, Int, UInt, Int128))
        code = Meta.parse(
            """
            function (v, low, high, items, stop)
                s = k = a = 0; b = 1
                @inbounds for _ in $rounds; $(replace(shape, "WORK" => work)); end
                return (s, k, a, b)
            end""",
        )
        versions = (eval(code), eval(:(@cancellable $code)))
        lows = (T(0), typemin(T), typemax(T) - 40_000 % T)
        counts = (1, 2, 2047, 2048, 2049, 16383, 16384, 16385, 32768, 40_000)
        @test all(Iterators.product(lows, counts, (0, 16384, 16385))) do (low, n, stop)
            items = rand(random, T, n)
            allequal(versions) do f
                v = zeros(Int, 1024)
                result = try
                    invokelatest(f, v, low, low + n % T, items, stop)
                catch error
                    typeof(error)
                end
                (result, v)
            end
        end
    end
end

const VECTORISABLE = [
    "k = 0; @inbounds for x in v; o[k += 1] = 2x; end",
    "@inbounds for (i, x) in enumerate(v); o[i] = 2x; end",
    "@inbounds for (i, x) in zip(eachindex(o), v); o[i] = 2x; end",
    "@inbounds for (i, x) in pairs(v); o[i] = 2x; end",
    "for i in eachindex(o, v); o[i] = 2v[i]; end",
    "for i in 1:length(v); o[i] = 2v[i]; end",
    "@inbounds for i in length(v):-1:1; o[i] = 2v[i]; end",
    "@inbounds for i in 1:2:length(v); o[i] = 2v[i]; end",
    "@inbounds for i in Int32(1):(length(v) % Int32); o[i] = 2v[i]; end",
    "i = 1; @inbounds while i <= length(v); o[i] = 2v[i]; i += 1; end",
    "s = 0; @inbounds for i in eachindex(v); o[i] = 2v[i]; s += v[i]; end; s",
    "@inbounds for i in eachindex(v); v[i] > 0 && (o[i] = v[i]); end",
    "@inbounds for i in 2:length(v); o[i] = v[i] - v[i-1]; end",
    "@inbounds for r in 1:o[1], i in 2:length(v); o[i] += v[i] - v[i-1]; end",
    "[2x for x in v]",
    "map(x -> 2x, v)",
    "o .= (x -> 2x).(v)",
    "sum(2x for x in v)",
    "s = 0; for x in v; s += x; end; s",
    "s = 0; for i in eachindex(v); s = max(s, v[i]); end; s",
    "s = Ref(0); for i in eachindex(v); s[] += v[i]; end; s",
    "@inbounds for i in eachindex(v); o[1] += v[i]; end",
    "@inbounds for i in CartesianIndices(v); o[i] = 2v[i]; end",
    "@inbounds @simd ivdep for i in eachindex(v); o[v[i]] = i; end",
]

# A marker can keep `collect` or `sum` from being inlined, so calls with a closure are followed.
function has_vector_loop(f, types)
    occursin("vector.body", ir_of(f, types)) && return true
    return any(first(only(code_typed(f, types))).code) do statement
        Meta.isexpr(statement, :invoke) || return false
        callee, arguments... = Core.Compiler.get_ci_mi(statement.args[1]).specTypes.parameters
        takes_closure = any(T -> occursin("var\"#", string(T)), arguments)
        takes_closure &&
            Base.issingletontype(callee) &&
            has_vector_loop(callee.instance, Tuple(arguments))
    end
end

function is_vectorised(text, how)
    code = Meta.parse("function (o, v)\n$text\nend")
    f = eval(how === :macro ? :(@cancellable $code) : code)
    RustLowering.autocancel!(how === :autocancel)
    RustLowering.Transform.prepare(Tuple{typeof(f), Vector{Int}, Vector{Int}})
    found = invokelatest(has_vector_loop, f, (Vector{Int}, Vector{Int}))
    RustLowering.autocancel!(false)
    return found
end

@testset "vectorised loops stay so" begin
    vectorised = filter(text -> is_vectorised(text, :plain), VECTORISABLE)
    @test length(vectorised) >= 10
    @testset "$how" for how in (:macro, :autocancel)
        @test filter(text -> !is_vectorised(text, how), vectorised) == []
    end
end
