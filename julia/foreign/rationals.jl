# GMP's fractions. Keeping them in lowest terms takes a `gcd` in each operation.

const Fraction = Rational{BigInt}

limbs(fraction::Fraction)::Int = limbs(numerator(fraction)) + limbs(denominator(fraction))
parts(fraction::Fraction)::Vector{BigInt} = BigInt[numerator(fraction), denominator(fraction)]

# As for integers, the result takes the place of `output` once it is complete.
@inline function fraction_operation(original, output::Fraction, a::Fraction, b::Fraction)::Fraction
    limbs(a) * limbs(b) >= LONG_GCD || return original(output, a, b)
    return inferencebarrier(long_fraction_operation)(original, output, a, b)
end

function long_fraction_operation(original, output::Fraction, a::Fraction, b::Fraction)::Fraction
    fresh = Internals.unsafe_rational(BigInt(), BigInt())
    with_ledger(() -> original(fresh, a, b), parts(fresh), false)
    foreach(swap!, parts(output), parts(fresh))
    return output
end

@inline function new_fraction(original, top::BigInt, bottom::BigInt)::Fraction
    is_long_gcd(top, bottom) || return original(top, bottom)
    return inferencebarrier(lowest_terms)(top, bottom)
end

function lowest_terms(top::BigInt, bottom::BigInt)::Fraction
    divisor = flipsign(gcd(top, bottom), bottom)
    return Internals.unsafe_rational(top ÷ divisor, bottom ÷ divisor)
end

@inline function compare_fractions(original, a::Fraction, b::Fraction)::Int
    limbs(a) * limbs(b) >= LONG_PRODUCT || return original(a, b)
    return inferencebarrier(with_ledger)(() -> original(a, b), BigInt[], false)
end

for f in (MPQ.add!, MPQ.sub!, MPQ.mul!, MPQ.div!)
    divert(INSTEAD, fraction_operation, which(f, (Fraction, Fraction, Fraction)))
end
divert(INSTEAD, new_fraction, which(Fraction, (BigInt, BigInt)))
divert(INSTEAD, compare_fractions, which(cmp, (Fraction, Fraction)))
