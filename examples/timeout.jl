# A timeout stops a loop that never looks at the clock or at a flag, even with `julia -t1,0`.

using RustLowering

function spin(n)
    @cancel_check
    x = UInt(1)
    for _ in 1:n
        x = x * 0x5851f42d4c957f2d + (x >> 7) + 1
    end
    return x
end

started = time()
try
    with_timeout(() -> spin(typemax(Int)), 0.2)
catch request
    request isa CancellationRequest || rethrow()
    elapsed = round(time() - started; digits = 2)
    println("after $elapsed s: ", sprint(showerror, request))
end
