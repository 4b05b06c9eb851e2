# GMP. A long operation writes to new numbers, which take the place of its outputs once it has ended.
# So a stopped one changes nothing, even if it works in place.

# The advice for a function whose first `outputs` arguments are results. `is_long` is given the others,
# and is true from about a tenth of a millisecond.
struct IntegerOperation{outputs, F}
    is_long::F
end

@inline function (advice::IntegerOperation{outputs})(
    original,
    arguments::Vararg{Any, N},
) where {outputs, N}
    results = ntuple(index -> arguments[index], Val(outputs))
    inputs = ntuple(index -> arguments[outputs + index], Val(N - outputs))
    plain() = original(arguments...)
    advice.is_long(inputs...) || return plain()
    # Behind a barrier, so that a program with small numbers does not wait for it to be compiled.
    return inferencebarrier(long_operation)(original, results, inputs)::Internals.result_type(plain)
end

function long_operation(original, results::Tuple, inputs::Tuple)
    fresh = map(_ -> BigInt(), results)
    value = with_ledger(() -> original(fresh..., inputs...), BigInt[fresh...], false)
    map(swap!, results, fresh)
    return value isa BigInt ? results[1] : value isa Tuple ? results : value
end

swap!(a::BigInt, b::BigInt)::Nothing = @ccall libgmp.__gmpz_swap(
    a::Ref{BigInt},
    b::Ref{BigInt},
)::Cvoid

limbs(number::BigInt)::Int = Internals.limbs(number)
bits(number::BigInt)::Float64 = MPZ.sizeinbase(number, 2)

const LONG_GCD = 1 << 15
const LONG_PRODUCT = 1 << 20

is_long_product(a::BigInt, b::BigInt)::Bool = limbs(a) * limbs(b) >= LONG_PRODUCT
is_long_division(a::BigInt, b::BigInt)::Bool = (limbs(a) - limbs(b)) * limbs(b) >= LONG_PRODUCT
is_long_gcd(a::BigInt, b::BigInt)::Bool = limbs(a) * limbs(b) >= LONG_GCD
is_long_power(a::BigInt, n::Integer)::Bool = bits(a) * Float64(n) >= 1 << 18
is_long_power(a::BigInt, n::BigInt, modulus::BigInt)::Bool = is_long_gcd(a, modulus) ||
    Float64(limbs(modulus))^2 * (limbs(n) + 1) >= 1 << 12
is_long_factorial(n::Integer)::Bool = n >= 10_000
is_long_root(a::BigInt)::Bool = limbs(a) >= 1 << 11
is_long_text(_, ::Integer, a::BigInt)::Bool = limbs(a) >= 1 << 9
is_long_text(text::Ptr{UInt8}, ::Integer)::Bool = (@ccall strlen(text::Ptr{UInt8})::Csize_t) >=
    1 << 14

let Word = Union{Int32, UInt32, Int64, UInt64}, two = (BigInt, BigInt)
    divisions = (MPZ.fdiv_q!, MPZ.tdiv_q!, MPZ.cdiv_q!, MPZ.fdiv_r!, MPZ.tdiv_r!, MPZ.cdiv_r!)
    for (functions, outputs, inputs, is_long) in (
            ((MPZ.mul!,), 1, two, is_long_product),
            (divisions, 1, two, is_long_division),
            ((MPZ.tdiv_qr!,), 2, two, is_long_division),
            ((MPZ.gcd!, MPZ.lcm!, MPZ.invert!), 1, two, is_long_gcd),
            ((MPZ.gcdext!,), 3, two, is_long_gcd),
            ((MPZ.pow_ui!, MPZ.bin_ui!), 1, (BigInt, Word), is_long_power),
            ((MPZ.powm!,), 1, (BigInt, BigInt, BigInt), is_long_power),
            ((MPZ.sqrt!,), 1, (BigInt,), is_long_root),
            ((MPZ.get_str!,), 0, (Ptr{UInt8}, Word, BigInt), is_long_text),
            ((MPZ.set_str!,), 1, (Ptr{UInt8}, Word), is_long_text),
            ((MPZ.fac_ui!,), 1, (Union{Word, BigInt},), is_long_factorial),
        ), f in functions

        types = Tuple{fill(BigInt, outputs)..., inputs...}
        advice = IntegerOperation{outputs, typeof(is_long)}(is_long)
        divert(INSTEAD, advice, which(f, types); only = types)
    end
end

# Base would allocate the string first. Each stop would leave it as garbage, and no request cuts short
# the collections that follow from that.
@inline function integer_text(original, base::Int, pad::Int, f, number::BigInt)::String
    is_long = 2 <= base <= 62 && pad <= 1 && is_long_text(nothing, base, number)
    is_long && governing_source() !== nothing || return original(base, pad, f, number)
    return inferencebarrier(long_text)(base, number)
end

function long_text(base::Int, number::BigInt)::String
    digits = Ref(Ptr{UInt8}(0))
    try
        # With room for the sign and the zero byte.
        protected(() -> digits[] = Libc.malloc(MPZ.sizeinbase(number, base) + 2))
        digits[] == C_NULL && throw(OutOfMemoryError())
        MPZ.get_str!(digits[], base, number)
        return unsafe_string(digits[])
    finally
        Libc.free(digits[])
    end
end

divert(INSTEAD, integer_text, keyword_body(string, (BigInt,)); only = Tuple{Int, Int, Any, BigInt})
