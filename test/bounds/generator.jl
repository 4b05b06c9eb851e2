# Writes the program of a seed: a nest of loops over the arguments that inputs.jl makes.
#
# Every program ends. A loop whose own test may never fail, or only after 2^60 iterations, starts
# with an access that its counter walks out of.

using Random: Xoshiro

mutable struct Writer
    const rng::Xoshiro
    # For each loop around the place being written, an expression that counts with it.
    const counters::Vector{String}
    # The few arrays that the program uses, so that its accesses meet.
    const arrays::Vector{Pair{String, Int}}
    names::Int
end

# Each with its number of indices. `\$` stands for one more index.
const ARRAYS = [
    "a" => 1,
    "a" => 1,
    "b" => 1,
    "b" => 1,
    "c" => 1,
    "memory" => 1,
    "(fixed; FIXED)" => 1,
    "m" => 2,
    "m" => 2,
    "q" => 2,
    "m" => 1,
    "cube" => 3,
    "window" => 1,
    "strided" => 1,
    "block" => 2,
    "turned" => 2,
    "reshaped" => 2,
    "shifted" => 1,
    "h.items" => 1,
    "h.items" => 1,
    "h.late" => 1,
    "h.inner.items" => 1,
    "rows[\$]" => 1,
    "rows[k]" => 1,
    "(k > 1 ? a : b)" => 1,
    "view(m, :, \$)" => 1,
    "view(b, \$:n)" => 1,
]

pick(w, options...) = options[rand(w.rng, 1:length(options))]
chance(w, probability) = rand(w.rng) < probability
fresh(w, stem) = "$stem$(w.names += 1)"

# Mostly the innermost.
function counter(w)
    isempty(w.counters) && return "k"
    return chance(w, 0.6) ? last(w.counters) : rand(w.rng, w.counters)
end

function index(w)
    i, j = counter(w), counter(w)
    chance(w, 0.45) && return i
    chance(w, 0.75) &&
        return pick(
            w,
            "$i + 1",
            "$i + 2",
            "$i - 1",
            "$i + k",
            "$i - k",
            "2 * $i",
            "2 * $i - 1",
            "n + 1 - $i",
            "$i + $j",
            "$i - $j + n",
            "k",
            "1",
            "k * $i",
            "($i - 1) * k + $j",
            "$i + h.count",
        )
    return pick(
        w,
        "$i + d",
        "d * $i + 1",
        "d - $i",
        "($i + d) - d",
        "($i << 62) + 1",
        "d * k + $i",
        "min($i + 1, n)",
        "max($i - 1, 1)",
        "($i > k ? $i - k : $i)",
        "clamp($i + k, 1, n)",
        "$i * $j",
        "($i >> 1) + 1",
        "($i & 3) + 1",
        "($i + 1) ÷ 2",
        "($i + d) % Int32",
        "$i % UInt",
        "($i + k) % UInt8",
        "(c[$i] & 3) + 1",
        "c[$i]",
        "length(a) - $i + 1",
        "p",
        "p + 1",
    )
end

function element(w)
    array, rank = rand(w.rng, w.arrays)
    indices = String[index(w) for _ in 1:rank]
    return "$(replace(array, '$' => index(w)))[$(join(indices, ", "))]"
end

function value(w)
    chance(w, 0.7) && return element(w)
    i = index(w)
    return pick(
        w,
        counter(w),
        "$(element(w)) + $(element(w))",
        "$(element(w)) * 3",
        "codeunit(text, $i)",
        "triple[$i]",
        "(h.maybe === nothing ? 7 : h.maybe[$i])",
        "get(a, $i, 5)",
        "(one isa Vector ? one[$i] : one isa Matrix ? one[$i, k] : 2)",
        "(h.any isa Vector{Int} ? (h.any::Vector{Int})[$i] : 1)",
        "(isdefined(h, :late) ? h.late[$i] : 3)",
    )
end

function condition(w)
    i = counter(w)
    return pick(
        w,
        "$i > 1",
        "$i < n",
        "$i != 1",
        "$i != n",
        "$i <= length(a)",
        "$i == k",
        "$i > $(counter(w))",
        "k > 1",
        "flag",
        "isodd($i)",
        "isodd($(element(w)))",
        "$i > 2 && $i < n - 1",
        "$i < 3 || flag",
        "$i + d < n",
        "$i % UInt < n % UInt",
    )
end

# What may change an array's size, or which array a name leads to.
function disturbance(w)
    array = pick(w, "a", "b", "h.items")
    action = pick(
        w,
        "shrink!($array)",
        "grow!($array)",
        "isempty($array) || pop!($array)",
        "isempty($array) || popfirst!($array)",
        "h.items = b",
        "h.inner = h",
        "rows[1] = c",
        "h.count = (h.count + 1) & 63",
        "h.maybe = nothing",
        "h.any = text",
        "finalize(trap)",
        "setfield!($array, :size, (length($array) >> 1,))",
    )
    return chance(w, 0.6) ? "if $(condition(w))\n$action\nend" : action
end

function statement(w)
    roll = rand(w.rng)
    roll < 0.3 && return "$(element(w)) $(pick(w, "=", "+=")) $(value(w))"
    roll < 0.5 && return "total = $(pick(w, "total", "3total")) + $(value(w)) % Int"
    roll < 0.63 && return "if $(condition(w))\n$(statement(w))\nend"
    roll < 0.67 && return "if $(condition(w))\n$(statement(w))\nelse\n$(statement(w))\nend"
    roll < 0.75 && return disturbance(w)
    roll < 0.82 && return "x[$(index(w))] += 0.1 * x[$(index(w))] + h.scale"
    return pick(
        w,
        "p += 1",
        "p += k",
        "p -= 1",
        "p = $(counter(w))",
        "$(condition(w)) && break",
        "$(condition(w)) && return total",
        "h.scale += x[$(index(w))]",
        "real += x[$(index(w))] / 3",
        "$(condition(w)) && throw(DomainError(total))",
    )
end

function limit(w)
    outer = counter(w)
    array = pick(w, "a", "b", "h.items")
    return chance(w, 0.5) ?
        "n" :
        pick(
            w,
            "n - 1",
            "n + 1",
            "length($array)",
            "length($array) - 1",
            "size(m, 1)",
            "size(m, 2)",
            "h.count",
            "3",
            outer,
            "n - $outer",
            "min($outer + 2, n)",
            "(flag ? n : k)",
        )
end

# The text before and after a loop's body, and what counts its iterations.
function loop_frame(w)
    i, high = fresh(w, "i"), limit(w)
    low = chance(w, 0.6) ? "1" : pick(w, "2", "2", "0", "k", counter(w), "$(counter(w)) + 1")
    anchor = "total += c[$i]"
    stride = pick(w, "1", "1", "2", "3", "step")
    over(range) = ("for $i in $range", "end", i)
    counting(start, test, step) = ("$i = $start\nwhile $test\n$anchor", "$i += $step\nend", i)
    chance(w, 0.4) && return over("$low:$high")
    return pick(
        w,
        over("$high:-1:$low"),
        over("$low:$stride:$high"),
        over("$high:-$stride:$low"),
        over("eachindex($(pick(w, "a", "b", "shifted", "window")))"),
        over("reverse($low:$high)"),
        over("axes($(pick(w, "m", "q", "block", "turned")), $(pick(w, 1, 2)))"),
        ("for $i in d:d+n", "end", "($i - d + 1)"),
        ("for $i in d:$stride:d+n\ntotal += c[$i - d + 1]", "end", "($i - d + 1)"),
        ("for $i in 1:d\n$anchor", "end", i),
        ("for ($i, $(fresh(w, "e"))) in enumerate(a)\ntotal += e$(w.names)", "end", i),
        ("for $i in CartesianIndices((n, k))", "end", "$i[$(pick(w, 1, 2))]"),
        ("for $i in Int32(1):n%Int32", "end", i),
        ("for $i in UInt(1):UInt(n)", "end", "($i % Int)"),
        counting(low, "$i $(pick(w, "<", "<=", "!=")) $high", stride),
        counting(low, "$i <= $high && total != 11", stride),
        counting(low, "$i != (isodd(total) ? n : n + k)", "1"),
        counting(high, "$i $(pick(w, ">", ">=", "!=")) $low", "-$stride"),
        counting(low, "$i <= $high", "(d | 1)"),
        ("$i = d\nwhile $i <= d + n\ntotal += c[$i - d + 1]", "$i += $stride\nend", "($i - d + 1)"),
    )
end

function loop(w, depth)
    opening, closing, count = loop_frame(w)
    push!(w.counters, count)
    body = String[statement(w) for _ in 1:(depth > 1 ? pick(w, 0, 0, 1) : pick(w, 1, 1, 2, 3))]
    depth > 1 && insert!(body, rand(w.rng, 1:(length(body) + 1)), loop(w, depth - 1))
    depth > 1 && chance(w, 0.1) && push!(body, loop(w, 1))
    pop!(w.counters)
    return join([opening; body; closing], '\n')
end

"The body of a function, and whether it is to be `@cancellable`."
function program(seed)
    rng = Xoshiro(seed)
    w = Writer(rng, String[], rand(rng, ARRAYS, rand(rng, 1:3)), 0)
    nest = loop(w, pick(w, 1, 1, 1, 2, 2, 2, 3))
    chance(w, 0.08) && (nest *= "\n" * loop(w, 1))
    if chance(w, 0.06)
        nest = "try\n$nest\ncatch error\nreturn (error, total, p, real)\nend"
    end
    contains(nest, "one isa") && (nest = "one = either[]\n$nest")
    return "total, p, real = 0, 1, 0.0\n$nest\n(total, p, real)", chance(w, 0.2)
end
