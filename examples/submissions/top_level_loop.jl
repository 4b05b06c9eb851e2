# It steps over the end of its table, before it has defined anything.
candidate = 3
while candidate != 100_000
    global candidate += 2
end

count_primes(n::Int)::Int = min(n, candidate)
