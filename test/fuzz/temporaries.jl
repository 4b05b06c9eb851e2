# Statements whose objects are made, wrapped or dropped in callees. `u` is a view and `e` an `Entry`.

function made_by_callee(g::Generator, x)
    y = sibling(g, x)
    stamp, value = :(t = mix(t, $(number(g, 1:99)))), pick(g, :i, content(y))
    made = if KINDS[x] === :cell
        (
            :(new_cell($stamp, $value)),
            :(new_or_old($(condition(g)), $stamp, $y)),
            :(two_cells($stamp, $y)[$(number(g, 1:2))]),
            :(something(cell_or_nothing($stamp, $(condition(g))), $y)),
            :(new_link($stamp, $y).child),
            :([$y, Cell($stamp, i)][i & 1 + 1]),
            :(last_of_chain($y, $(pick(g, 2, 20, 80)))),
        )
    elseif KINDS[x] === :link
        (:(new_link($stamp, $(pick(g, :a, :($y.child), :(new_cell(t, $value)))))),)
    elseif KINDS[x] === :box
        (:(new_box($stamp, $(pick(g, :e, :($y.entry), :(new_entry(t, $value)))))),)
    else
        (
            :($y .+ i),
            :(2 * $y - $y),
            :($y + $y + $y),
            :(copy($y)),
            :(reverse($y)),
            :($y[1:end]),
            :(collect(u)),
            :([i, t, $value]),
            :(shifted($y, i)),
            :(map(Base.Fix1(+, i), $y)),
            :(fill($value, $(pick(g, 3, 200, 1000)))),
            :(vector_and_view($y, i)[1]),
        )
    end
    return :($x = $(pick(g, made...)))
end

function dropped_by_callee(g::Generator, x)
    special = if KINDS[x] === :cell
        (:(t = mix(t, first(shifted([$x.n, i], i)))),)
    elseif KINDS[x] === :link
        (:(adopt_one_of_two!($x, i)),)
    elseif KINDS[x] === :box
        (:(refill!($x, i)),)
    else
        (:(t = mix(t, lent_to_blas($x))), :(grow!($x, i)), :(t = mix(t, sum($x .* $x))))
    end
    return pick(
        g,
        :(t = mix(t, with_scratch($x, i))),
        :(t = mix(t, with_scratch_in_loop($x, k))),
        :(Base.inferencebarrier(bump!)($x, i)),
        :(t = mix(t, keep_one_of_two!(world, i))),
        :(t = mix(t, fail_with_scratch!(world, $(condition(g))))),
        :(keep_in_callback(i)),
        special...,
    )
end

function wrapped(g::Generator, x)
    KINDS[x] === :vector &&
        return pick(
            g,
            :(u = view($x, 1:2)),
            :(u = vector_and_view($x, i)[2]),
            :(t = mix(t, first_of(u))),
            :(t = mix(t, u[2])),
            :(u[1] += i),
            :($x = parent(u)),
            :(keep!(world, u)),
        )
    return pick(
        g,
        :(e = Entry(i, a)),
        :(e = new_entry(t, $(content(x)))),
        :(t = mix(t, first_of(e))),
        :(t = mix(t, e.child.n)),
        :(a = e.child),
        :(world.entry = e),
    )
end

# The loop carries a pointer to an element, while the variable may move on to another vector.
function over_elements(g::Generator, x)
    body = Expr(:block, made_by_callee(g, x), :(t = mix(t, element)), use(g, x))
    return Expr(:for, :(element = $(pick(g, :(v[1:2]), :(shifted([i, t], i)), :u))), body)
end

const ACROSS_CALLS = [
    3 => (g, x, _) -> over_elements(g, x),
    10 => (g, x, _) -> made_by_callee(g, x),
    4 => (g, x, _) -> sometimes(g, made_by_callee(g, x)),
    8 => (g, x, _) -> dropped_by_callee(g, x),
    5 => (g, x, _) -> wrapped(g, x),
    4 => (g, x, _) -> Expr(:block, wrapped(g, x), sometimes(g, wrapped(g, x))),
]
