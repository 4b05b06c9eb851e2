# The code that `make sysimage` puts into a system image.

module InImage

using RustLowering

mutable struct Point
    x::Float64
    y::Float64
end

# JuliaLICM leaves this allocation in the loop, and rust-licm takes it out.
@noinline function walk(steps::Vector{Float64})
    point = Point(0.0, 0.0)
    for step in steps
        point = Point(point.x + step, point.y - step)
    end
    return point
end

# One point, and then a loop that never polls.
@noinline function spin(x::UInt)
    @cancel_check
    while x != 0
        x = (x * 6364136223846793005 + 1442695040888963407) | 1
    end
    return x
end

precompile(walk, (Vector{Float64},))
precompile(spin, (UInt,))

end
