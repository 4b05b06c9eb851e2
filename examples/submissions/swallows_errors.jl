# It tries again whatever goes wrong.
function count_primes(n::Int)::Int
    while true
        try
            return count(i -> i > 1 && all(d -> i % d != 0, 2:(i - 1)), Iterators.countfrom(n))
        catch
            continue
        end
    end
end
