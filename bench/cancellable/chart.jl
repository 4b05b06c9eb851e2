# Draws the results of bench/cancellable.jl for the README.

# Three times relative to the plain loop, and the median seconds that it took to stop.
struct KernelResult
    name::String
    ours::Float64
    flag::Float64
    safepoint::Float64
    stop::Float64
end

const SERIES = (
    (:ours, "@cancellable", "#1a7f37"),
    (:flag, "atomic flag", "#bf8700"),
    (:safepoint, "GC.safepoint()", "#8c959f"),
)

"An SVG picture with a group of bars for each kernel, on a logarithmic scale."
function bar_chart(results::Vector{KernelResult})::String
    left, top, bar, group = 130, 64, 9, 35
    height = top + group * length(results) + 26
    x(ratio) = round(Int, left + 90 * log2(clamp(ratio, 0.5, 32) / 0.5))
    text(x, y, words, style = "") = "<text x='$x' y='$y' $style>$words</text>"
    parts = ["<rect width='100%' height='100%' fill='white'/>"]
    push!(
        parts,
        text(
            12,
            22,
            "Time relative to the plain loop (lower is better)",
            "font-size='15' font-weight='bold'",
        ),
    )
    for (index, (_, label, colour)) in enumerate(SERIES)
        start = left + 140 * (index - 1)
        push!(
            parts,
            "<rect x='$start' y='36' width='11' height='11' fill='$colour'/>",
            text(start + 16, 46, label),
        )
    end
    for ratio in (1, 2, 4, 8, 16, 32)
        push!(parts, "<path d='M$(x(ratio)) $(top - 6)V$(height - 24)' stroke='#d0d7de'/>")
        push!(parts, text(x(ratio), height - 10, "$(ratio)x", "text-anchor='middle'"))
    end
    for (row, result) in enumerate(results)
        y = top + group * (row - 1)
        push!(parts, text(left - 8, y + 18, replace(result.name, '_' => ' '), "text-anchor='end'"))
        for (field, _, colour) in SERIES
            ratio = getfield(result, field)
            push!(
                parts,
                "<rect x='$left' y='$y' width='$(x(ratio) - left)' height='$(bar - 1)' fill='$colour'/>",
            )
            push!(parts, text(x(ratio) + 4, y + bar - 1, @sprintf("%.2f", ratio), "font-size='9'"))
            y += bar
        end
    end
    opening = "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='$height' font-family='sans-serif' font-size='12'>"
    return join([opening; parts; "</svg>\n"], '\n')
end
