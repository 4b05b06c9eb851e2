# Makes a random program from a seed: a loop that allocates objects and does things with them.
#
# Whether an object may be recycled turns on one or two of its uses, so programs are short, and each
# dwells on one or two variables.

using Random: Xoshiro

const KINDS = (
    a = :cell,
    b = :cell,
    r = :link,
    s = :link,
    p = :box,
    q = :box,
    v = :vector,
    w = :vector,
)

struct Generator
    random::Xoshiro
    variables::Vector{Symbol}
    # The program's own callee, which the JIT compiles in one batch with it.
    callee::Symbol
    # Whether it also has the statements of temporaries.jl.
    crosses_calls::Bool
end

pick(g::Generator, choices...) = choices[rand(g.random, eachindex(choices))]
number(g::Generator, range) = rand(g.random, range)
variable(g::Generator) = rand(g.random, g.variables)
sibling(g::Generator, x) = pick(g, filter(y -> KINDS[y] === KINDS[x], keys(KINDS))...)

function condition(g::Generator)
    return pick(
        g,
        :(i == $(number(g, 1:5))),
        :(i == k),
        :(i & 1 == $(number(g, 0:1))),
        :(i > $(number(g, 1:4))),
        :(t & 3 == 0),
    )
end

function content(x)
    KINDS[x] === :cell && return :($x.n)
    KINDS[x] === :link && return :($x.child.n)
    KINDS[x] === :box && return :($x.entry.child.n)
    return :($x[1])
end

# A value for a field of no particular type. All but the first two are boxed.
item(g::Generator) = pick(g, :a, :b, :(i + 1000), :(Entry(i, a)))

function allocation(g::Generator, x)
    stamp = :(t = mix(t, $(number(g, 1:99))))
    value = pick(g, :i, :i, content(sibling(g, x)))
    KINDS[x] === :cell && return :($x = Cell($stamp, $value))
    KINDS[x] === :link && return :($x = Link($stamp, $(pick(g, :a, :(Cell(t, $value))))))
    KINDS[x] === :box &&
        return :($x = Box($stamp, Entry($value, $(pick(g, :a, :(Cell(t, i))))), $(item(g))))
    size = pick(g, :k, :k, 3, :(k + (i & 1)))
    return :(
        $x = let fresh = Vector{Int}(undef, $size)
            for j in 1:$size
                @inbounds fresh[j] = $value + j
            end
            fresh
        end
    )
end

# A use that does not capture the object, unless it throws.
function use(g::Generator, x)
    y = sibling(g, x)
    general = (
        :(t = mix(t, $(content(x)))),
        :(t = mix(t, $(content(y)))),
        :($(content(x)) += i),
        :(t = mix(t, $x === $y)),
        :(bump!($x, i)),
        :(bump!($x, i)),
        :(bump_deeply!($x, k)),
        :(same($x)),
        :($(g.callee)(world, $x, i, k)),
    )
    special = if KINDS[x] === :cell
        (
            :(t = mix(t, GC.@preserve $x unsafe_load(Ptr{Int}(address($x)), 2))),
            :(t = mix(t, objectid($x) == objectid($y))),
            :(r.child = $x),
            :(p.entry = Entry(i, $x)),
        )
    elseif KINDS[x] === :link
        (
            :(audit_link!(world, $x)),
            :(audit_link!(world, $x)),
            :(adopt!($x, i)),
            :($x.child = $(pick(g, :a, :b))),
        )
    elseif KINDS[x] === :box
        (
            :(audit_box!(world, $x)),
            :($x.item = $(item(g))),
            :($x.entry = $y.entry),
            :(item = $x.item; item isa Cell && (t = mix(t, item.n))),
            :(item = $x.item; item isa Entry && (t = mix(t, item.child.n))),
            :(item = $x.item; item isa Int && (t = mix(t, item))),
        )
    else
        (:(t = mix(t, $x[i])), :(t = mix(t, GC.@preserve $x unsafe_load(pointer($x)))))
    end
    return pick(g, general..., special...)
end

function flow(g::Generator, x)
    y = sibling(g, x)
    part = if KINDS[x] === :link
        (:(b = $x.child), :(b = child_of($x)))
    elseif KINDS[x] === :box
        (
            :(b = $x.entry.child),
            :(b = entry_of($x).child),
            :(item = $x.item; item isa Cell && (b = item)),
        )
    else
        ()
    end
    return pick(
        g,
        :($y = $x),
        :($y = ifelse($(condition(g)), $x, $y)),
        :(($x, $y) = ($y, $x)),
        :($y = same($x)),
        part...,
    )
end

# The number of ways in routes.jl.
const ROUTE_COUNT = 10

# Keeps the object's child, or a cell itself, which it finds by way of raw bits.
function raw_capture(g::Generator, x)
    KINDS[x] === :cell && return :(keep!(world, by_own_address($x)))
    route, word = :(Val($(number(g, 1:ROUTE_COUNT)))), KINDS[x] === :box ? 3 : 2
    child = pick(g, :(take_here($route, $x, $word)), :(take_there($route, $x, Val($word))))
    return :(keep!(world, $child))
end

function capture(g::Generator, x)
    general = (
        :(keep!(world, $x)),
        :(keep_if!(world, $x, $(condition(g)))),
        :(keep_part!(world, $x)),
        :(throw_and_catch!(world, $x, $(condition(g)))),
        :(keep!(world, Some($x))),
        :(keep!(world, Ref($x))),
    )
    watchers = (:(watch!(world, $x)), :(finalizer(Expect($x.stamp), $x)), :(read_later!(world, $x)))
    special = if KINDS[x] === :cell
        (
            watchers...,
            :(world.child = $x),
            :(@atomicswap world.shared = $x),
            :(@atomicreplace world.shared NOBODY => $x),
            :(world.entry = Entry(i, $x)),
            :(@atomicswap world.shared_entry = Entry(i, $x)),
        )
    elseif KINDS[x] === :link
        (watchers..., :(world.child = $x.child))
    elseif KINDS[x] === :box
        (
            watchers...,
            :(world.entry = $x.entry),
            :(@atomicswap world.shared_entry = $x.entry),
            :(keep!(world, $x.item)),
        )
    else
        (:(keep!(world, $x.ref.mem)), :(keep!(world, view($x, 1:1))))
    end
    return pick(g, general..., special...)
end

throwing(g::Generator, x) = pick(
    g,
    :($(condition(g)) && throw($x)),
    :(throw_if($x, $(condition(g)))),
)

function store(g::Generator)
    cell = pick(g, :a, :b)
    sweep = :(
        for j in 1:k
            $(
                pick(
                    g,
                    :(world.cells[j] = $cell),
                    :(world.cells[j] = ifelse(j == i, a, b)),
                    :(world.child = ifelse(j == i, a, b)),
                )
            )
        end
    )
    return pick(
        g,
        sweep,
        :(world.cells[i & 3 + 1] = $cell),
        :(world.entry = Entry(i, $cell)),
        :($(condition(g)) && (world.child = $cell)),
    )
end

function audit(g::Generator, x)
    KINDS[x] === :link && return :(audit_link!(world, $x))
    KINDS[x] === :box && return :(audit_box!(world, $x))
    return store(g)
end

sometimes(g::Generator, action) = :($(condition(g)) && $action)
leaving(g::Generator, x) = pick(g, :(break), :(continue), :(return (t, $x)), :(throw($x)))
inner(g::Generator, depth) = block(g, depth - 1, number(g, 0:2))

function catching(g::Generator, x, depth)
    body = Expr(:block, inner(g, depth), throwing(g, x))
    handler = Expr(:block, :(keep!(world, error)), pick(g, nothing, use(g, variable(g))))
    return Expr(:try, body, :error, handler)
end

# The exception is another object, so this one need not escape.
function store_and_fail(g::Generator, x)
    failure = pick(g, :(fail_if($(condition(g)))), :($(condition(g)) && throw(NOBODY)))
    body = Expr(:block, :($(content(x)) += i), failure, :($(content(x)) += 1))
    return Expr(:block, Expr(:try, body, false, Expr(:block)), :(t = mix(t, $(content(x)))))
end

# Each form of statement with its weight, as a function of `(g, variable, depth)`.
const SIMPLE_FORMS = [
    6 => (g, x, _) -> allocation(g, x),
    26 => (g, x, _) -> use(g, x),
    10 => (g, x, _) -> sometimes(g, flow(g, x)),
    4 => (g, x, _) -> flow(g, x),
    12 => (g, x, _) -> sometimes(g, capture(g, x)),
    2 => (g, x, _) -> capture(g, x),
    8 => (g, x, _) -> sometimes(g, raw_capture(g, x)),
    3 => (g, x, _) -> store_and_fail(g, x),
    4 => (g, _, _) -> :(collect_garbage!(world)),
    3 => (g, _, _) -> sometimes(g, :(collect_garbage!(world))),
    4 => (g, x, _) -> :(collect_garbage!(world); $(audit(g, x))),
    1 => (g, _, _) -> :(switch_tasks()),
    6 => (g, _, _) -> store(g),
    4 => (g, x, _) -> sometimes(g, leaving(g, x)),
]

const ALL_FORMS = [
    SIMPLE_FORMS...,
    5 => (g, _, depth) -> Expr(:if, condition(g), inner(g, depth), inner(g, depth)),
    5 => (g, x, depth) -> Expr(:for, :(_ = 1:k), Expr(:block, allocation(g, x), inner(g, depth))),
    2 => (g, x, depth) -> Expr(:try, inner(g, depth), false, false, Expr(:block, use(g, x))),
    2 => (g, x, depth) -> :(GC.@preserve $x $(inner(g, depth))),
    16 => catching,
]

include("temporaries.jl")

function statement(g::Generator, depth)
    forms = depth == 0 ? SIMPLE_FORMS : ALL_FORMS
    g.crosses_calls && number(g, 1:2) == 1 && (forms = ACROSS_CALLS)
    roll = number(g, 1:sum(first, forms))
    for (weight, form) in forms
        (roll -= weight) <= 0 && return form(g, variable(g), depth)
    end
    error("the weights add up to their sum")
end

block(g::Generator, depth, count) = Expr(:block, (statement(g, depth) for _ in 1:count)...)

"""
    program(seed) -> Expr

Definitions whose value is a function of `(world, n, k)`.
"""
function program(seed)
    random = Xoshiro(seed)
    variables = rand(random, [:a, :a, :a, :b, :r, :r, :p, :p, :v], rand(random, 1:2))
    g = Generator(random, variables, Symbol(:callee, seed), iseven(seed))
    g.crosses_calls && push!(variables, pick(g, :v, :v, :w, :a))
    body = block(g, 2, number(g, 1:4))
    for x in variables
        # Without an allocation, the loop stores invariant objects.
        number(g, 1:6) == 1 && continue
        place = pick(g, 1, 1, number(g, eachindex(body.args)))
        insert!(body.args, place, (g.crosses_calls ? made_by_callee : allocation)(g, x))
    end
    action = pick(
        g,
        :(bump!(x, i)),
        :(bump!(x, i)),
        :(bump_deeply!(x, 1)),
        :(i == k && keep!(world, x)),
        :(throw_if(x, i == k)),
        :(i == k && keep_part!(world, x)),
        :(collect_garbage!(world)),
    )
    mentions(name, code) = code === name ||
        (code isa Expr && any(part -> mentions(name, part), code.args))
    callee = :(@noinline $(g.callee)(world, x, i, k) = ($action; nothing))
    starts = (
        a = :(Cell(1, 1)),
        b = :(Cell(2, 2)),
        r = :(Link(3, Cell(3, 3))),
        s = :(Link(4, NOBODY)),
        p = :(Box(5, Entry(5, Cell(5, 5)), nothing)),
        q = :(Box(6, Entry(6, NOBODY), NOBODY)),
        v = :(ones_of(k)),
        w = :(ones_of(k)),
        u = :(view(ones_of(k), 1:2)),
        e = :(Entry(7, Cell(7, 7))),
    )
    result = pick(g, :t, :t, :((t, $(variable(g)))), :((t, $(sibling(g, variable(g))))))
    name = Symbol(:program, seed)
    return Base.remove_linenums!(
        quote
            $(mentions(g.callee, body) ? callee : nothing)
            function $name(world, n, k)
                t = 0
                $(
                    (
                        :($x = $(starts[x]))
                        for x in keys(starts)
                        if mentions(x, Expr(:block, body, result))
                    )...
                )
                for i in 1:n
                    $body
                end
                return $result
            end
        end,
    )
end
