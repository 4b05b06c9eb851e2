function count_primes(n::Int)::Int
    is_prime = fill(true, n)
    is_prime[1] = false
    for i in 2:isqrt(n), multiple in (i * i):i:n
        is_prime[multiple] = false
    end
    return count(is_prime)
end
