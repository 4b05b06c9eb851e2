# What the tests of autocancel share. They run in child processes, since a failure is a hang.

using Base.ScopedValues: with
using RustLowering
using Test

# Not a constant, so that nothing is evaluated at compile time.
const FOREVER = Ref(typemax(Int) - 1)

scramble(x) = x * 0x5851f42d4c957f2d + (x >> 7) + 1

function spin(n)
    x = UInt(1)
    for _ in 1:n
        x = scramble(x)
    end
    return x
end

hang() = Base.donotdelete(spin(FOREVER[]))

outcome(f, seconds = 0.03) = try
    with_timeout(f, seconds)
catch error
    error
end

is_stop(result) = result isa CancellationRequest && result.result === nothing
stops(f, seconds = 0.03) = is_stop(outcome(f, seconds))

under(f, source) = with(f, CANCEL_TOKEN => CancellationToken(source))

function cancelled_source()
    source = CancellationTokenSource()
    cancel!(source)
    return source
end
