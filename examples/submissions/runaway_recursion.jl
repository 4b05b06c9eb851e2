# Legendre's formula, without the test that would end most of its branches.
function survivors(n::Int, divisor::Int)::Int
    divisor < 2 && return n
    return survivors(n, divisor - 1) - survivors(n ÷ divisor, divisor - 1)
end

count_primes(n::Int)::Int = survivors(n, 100)
