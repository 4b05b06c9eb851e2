function count_primes(n::Int)::Int
    is_prime = fill(true, n)
    is_prime[0] = false
    return count(is_prime)
end
