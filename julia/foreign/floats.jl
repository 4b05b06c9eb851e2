# MPFR. Each method here writes to a new `BigFloat`, whose digits are in Julia's heap, and makes no
# `BigInt`.

# The advice for a method that takes long from `least_bits`. Below `lowest`, its first argument is an
# error, whose message takes dynamic calls.
struct FloatOperation
    least_bits::Int
    lowest::Union{Nothing, Int}
end

@inline function (advice::FloatOperation)(original, arguments::Vararg{Any, N}) where {N}
    plain() = original(arguments...)
    max(precision(BigFloat), map(working_bits, arguments)...) >= advice.least_bits || return plain()
    return inferencebarrier(long_operation)(advice, plain, arguments[1])::Internals.result_type(
        plain,
    )
end

function long_operation(advice::FloatOperation, plain::F, first) where {F}
    advice.lowest !== nothing && first isa BigFloat && first < advice.lowest && return plain()
    return with_ledger(plain, BigInt[], true)
end

# A large argument is reduced with as many bits as it has before the point.
working_bits(number::BigFloat)::Int = max(precision(number), Internals.raw_exponent(number))
working_bits(number::BigInt)::Int = 64 * limbs(number)
working_bits(_)::Int = 0

# A constant has its precision as an argument.
function float_constant(original, bits::Int, rest::Vararg{Any, N})::BigFloat where {N}
    plain() = original(bits, rest...)
    return bits < FUNCTION_BITS ? plain() : inferencebarrier(with_ledger)(plain, BigInt[], true)
end

# MPFR multiplies the factors one by one.
function float_factorial(original, n::BigFloat)::BigFloat
    1000 <= n <= typemax(Int32) && isinteger(n) || return original(n)
    return inferencebarrier(long_factorial)(Culong(n))
end

function long_factorial(n::Culong)::BigFloat
    result, rounding = BigFloat(), Internals.mpfr_rounding()
    with_ledger(BigInt[], true) do
        @ccall libmpfr.mpfr_fac_ui(result::Ref{BigFloat}, n::Culong, rounding::Cint)::Cint
    end
    return result
end

# Base calls itself for a text that ends with a space.
function parse_float(original, base, bits, rounding, f, T, text::Union{String, SubString{String}})
    plain() = original(base, bits, rounding, f, T, text)
    is_long = max(bits, 3ncodeunits(text)) >= ARITHMETIC_BITS &&
        !isempty(text) &&
        !isspace(text[end])
    return is_long ?
        inferencebarrier(with_ledger)(plain, BigInt[], true)::Union{Nothing, BigFloat} :
        plain()
end

const FUNCTION_BITS = 1 << 13
const ARITHMETIC_BITS = 1 << 16

let one = (BigFloat,), two = (BigFloat, BigFloat)
    exponentials = (
        exp,
        exp2,
        exp10,
        expm1,
        cosh,
        sinh,
        tanh,
        sech,
        csch,
        coth,
        acosh,
        asinh,
        atanh,
    )
    circular = (
        sin,
        cos,
        tan,
        sec,
        csc,
        acos,
        asin,
        atan,
        sinpi,
        cospi,
        tanpi,
        Internals.sincos_fast,
    )
    degrees = (sind, cosd, tand, asind, acosd, atand)
    for (functions, types, least_bits, lowest) in (
            ((exponentials..., circular..., degrees..., cbrt), one, FUNCTION_BITS, nothing),
            ((log, log2, log10), one, FUNCTION_BITS, 0),
            ((log1p,), one, FUNCTION_BITS, -1),
            ((^, atan, atand), two, FUNCTION_BITS, nothing),
            ((^,), (BigFloat, Clong), FUNCTION_BITS, nothing),
            ((^,), (BigFloat, Culong), FUNCTION_BITS, nothing),
            ((^,), (BigFloat, BigInt), FUNCTION_BITS, nothing),
            ((sqrt,), one, ARITHMETIC_BITS, nothing),
            ((*, /, div, rem, hypot), two, ARITHMETIC_BITS, nothing),
            ((*, /, div), (BigFloat, BigInt), ARITHMETIC_BITS, nothing),
            ((/, div), (Clong, BigFloat), ARITHMETIC_BITS, nothing),
            ((/, div), (Culong, BigFloat), ARITHMETIC_BITS, nothing),
            ((/, div), (Float64, BigFloat), ARITHMETIC_BITS, nothing),
            ((rem,), (two..., typeof(RoundNearest)), ARITHMETIC_BITS, nothing),
            ((*, fma), (two..., BigFloat), ARITHMETIC_BITS, nothing),
            ((*,), (two..., two...), ARITHMETIC_BITS, nothing),
            ((*,), (two..., two..., BigFloat), ARITHMETIC_BITS, nothing),
            ((Internals.string_mpfr,), (BigFloat, String), ARITHMETIC_BITS, nothing),
        ), f in functions

        divert(INSTEAD, FloatOperation(least_bits, lowest), which(f, types))
    end
end

divert(INSTEAD, float_factorial, which(factorial, (BigFloat,)))
divert(
    INSTEAD,
    parse_float,
    keyword_body(tryparse, (Type{BigFloat}, String));
    only = Tuple{Int, Int, Any, Any, Any, Union{String, SubString{String}}},
)
for method in Internals.MPFR_CONSTANTS
    divert(INSTEAD, float_constant, method; only = Tuple{Int, Any, Any, Any})
end
