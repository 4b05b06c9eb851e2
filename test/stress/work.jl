# The mixed work of the storm. Each job returns a value that depends only on its argument.

using Base.GMP: MPZ

scramble(x) = x * 0x5851f42d4c957f2d + (x >> 7) + 1

function spin(n)
    @cancel_check
    x = UInt(n)
    for _ in 1:n
        x = scramble(x)
    end
    return x
end

@cancellable function zoned(n)
    weights, total = [1.0, 2.0, 3.0, n], 0.0
    for i in 1:n
        total = muladd(total, 0.5, weights[i % 4 + 1])
    end
    return total
end

@cancellable function storing(n)
    counts = zeros(UInt, 16)
    for i in 1:n
        counts[i % 16 + 1] = scramble(counts[(i + 1) % 16 + 1])
    end
    return sum(counts)
end

fib(n) = n < 2 ? n : fib(n - 1) + fib(n - 2)
recursing(n) = (@cancel_check; fib(ndigits(n; base = 2) + 4))

struct Node
    value::Any
    next::Union{Nothing, Node}
end

@noinline function build(n)
    list = Node(0, nothing)
    for i in 1:n
        list = Node(1000i, i % 50 == 0 ? nothing : list)
    end
    return list
end

function total_of(list)
    total = 0
    while list !== nothing
        total, list = total + list.value::Int, list.next
    end
    return total
end

allocating(n) = (@cancel_check; total_of(build(n ÷ 8)))

# The frame with the point survives the reset, and so do its roots.
function allocating_in_try(n)
    kept, list = build(7), Node(0, nothing)
    try
        @cancel_check
        own = kept
        for i in 1:(n ÷ 8)
            own = Node(1000i, i % 50 == 0 ? kept : own)
        end
        list = own
    finally
        total_of(kept) == 28_000 || fail("a root was lost")
    end
    return total_of(list)
end

const FINALIZED, PLANTED = Threads.Atomic{Int}(0), Threads.Atomic{Int}(0)

function finalizing(n)
    Threads.atomic_add!(PLANTED, 1)
    finalizer(_ -> (spin(50); zoned(50); Threads.atomic_add!(FINALIZED, 1)), Ref(n))
    return allocating(n)
end

const GUARD, GUARDED = ReentrantLock(), [0, 0]

function locking(n)
    @lock GUARD begin
        GUARDED[1] += 1
        storing(n ÷ 50)
        GUARDED[2] += 1
    end
    return spin(n)
end

# Only the first few results are new objects. Julia 1.12.5 counts the digits of each `BigInt` that it
# has freed as still live, and lets its heap grow accordingly, which would hide a leak of ours.
@cancellable function big_numbers(n)
    x, modulus = big(3) * n + 1, big(10)^40
    for i in 1:(n ÷ 100)
        MPZ.tdiv_r!(MPZ.add_ui!(MPZ.mul!(x, x), i), modulus)
        @cancel_check
    end
    return hash(x)
end

migrating(n) = (first = spin(n ÷ 4); yield(); first + spin(n ÷ 2))

function gc_safe_call(n)
    @cancel_check
    @ccall gc_safe = true usleep(1::Cuint)::Cint
    return spin(n)
end

@noinline descend(depth) = descend(depth + 1) + 1

function overflowing(n)
    # Each one prints a warning and unwinds a whole stack, so few do.
    n % 997 == 0 &&
        try
            @cancel_check
            descend(n)
        catch error
            error isa StackOverflowError || rethrow()
        end
    return spin(n)
end

const JOBS = Function[
    spin,
    spin,
    zoned,
    zoned,
    storing,
    recursing,
    allocating,
    allocating_in_try,
    finalizing,
    locking,
    big_numbers,
    migrating,
    gc_safe_call,
    overflowing,
]
