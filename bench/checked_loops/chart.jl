# Draws the results of bench/checked_loops.jl for the README.

"An SVG picture with a row for each loop: a bar for its time with our pass, and a tick for the unchecked."
function bounds_chart(
    names::Vector{String},
    ours::Vector{Float64},
    unchecked::Vector{Float64},
)::String
    x(ratio) = round(Int, 150 + 480 * min(ratio, 1.15))
    bar(from, y, to, colour) = "<path d='M$from $(y)H$to' stroke='$colour' stroke-width='12'/>"
    label(
        x,
        y,
        words,
        anchor = "start",
    ) = "<text x='$x' y='$(y + 4)' text-anchor='$anchor'>$words</text>"
    grey, green, black = "#d0d7de", "#1a7f37", "#24292f"
    rows = map(enumerate(sortperm(ours))) do (row, i)
        y = 50 + 17row
        label(x(0) - 8, y, names[i], "end") *
            bar(x(0), y, x(1), grey) *
            bar(x(0), y, x(ours[i]), green) *
            bar(x(unchecked[i]) - 1, y, x(unchecked[i]) + 1, black) *
            label(x(1.15) + 4, y, @sprintf("%.2f", ours[i]))
    end
    return """
        <svg xmlns='http://www.w3.org/2000/svg' width='740' height='$(68 + 17length(names))' font-family='sans-serif' font-size='12'>
        <rect width='100%' height='100%' fill='white'/>
        <text x='12' y='22' font-size='15' font-weight='bold'>Time of bounds-checked loops, relative to stock Julia (lower is better)</text>
        $(bar(150, 42, 162, grey))$(label(168, 42, "stock"))
        $(bar(240, 42, 252, green))$(label(258, 42, "RustLowering"))
        $(bar(380, 42, 382, black))$(label(388, 42, "--check-bounds=no"))
        $(join(rows, '\n'))
        </svg>
        """
end
