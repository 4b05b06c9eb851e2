# One is not a prime.
count_primes(n::Int)::Int = count(i -> all(d -> i % d != 0, 2:isqrt(i)), 1:n)
