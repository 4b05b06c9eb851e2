# It sorts the numbers by how many divisors they have, and counts those at each comparison.
divisors(n::Int)::Int = count(d -> n % d == 0, 1:n)

const BY_DIVISORS = sort(1:1_000_000; by = divisors)

count_primes(n::Int)::Int = count(i -> i <= n && divisors(i) == 2, BY_DIVISORS)
