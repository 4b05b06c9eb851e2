# Base's bindings of GMP, MPFR and PCRE, for julia/foreign.

using Base: PCRE, RegexAndMatchData, donotdelete, unsafe_rational
using Base.PCRE: PCRE_LIB
using Base.GMP: MPQ, MPZ, libgmp
using Base.MPFR: libmpfr, sincos_fast, string_mpfr

# Julia's tools print these, and that can take as long as any of a program's code.
const LONG_NUMBERS = (BigInt, BigFloat)

limbs(number::BigInt)::Int = abs(Int(number.size))

# Far below zero for a zero, an infinity or a NaN.
raw_exponent(number::BigFloat)::Int = number.exp

mpfr_rounding()::Cint = Cint(Base.Rounding.rounding_raw(BigFloat))

# Each takes the precision, the type, the constant and the rounding mode.
const MPFR_CONSTANTS = Method[
    keyword_body(BigFloat, (typeof(constant), Base.MPFR.MPFRRoundingMode))
    for constant in (π, MathConstants.γ, MathConstants.catalan)
]

const match_pattern = PCRE._exec

const REPLACE_METHODS = (
    to_string = which(Base._replace_, (String, Tuple{}, Int)),
    to_stream = which(Base._replace_, (IO, String, Tuple{}, Int)),
    new_block = which(Base._pat_replacer, (Regex,)),
    free_block = which(Base._free_pat_replacer, (RegexAndMatchData,)),
)

# The methods that may drop their `Regex`, which is one of the first two arguments, during a match.
const REGEX_SEARCHES = Method[
    only(methods(Base._findnext_re))
    [which(occursin, (Regex, Text)) for Text in (String, SubString{String})]
    [
        which(f, (Text, Regex))
        for f in (startswith, endswith)
        for Text in (String, SubString{String})
    ]
]

# The start and the length of the machine code for a compiled pattern. PCRE has no call for the start,
# so this reads its structs, and gives no code unless they hold the length that PCRE reports.
function generated_code(pattern::Ptr{Cvoid})::Tuple{Ptr{Cvoid}, UInt}
    reported = Ref(UInt(0))
    @ccall PCRE_LIB.pcre2_pattern_info_8(
        pattern::Ptr{Cvoid},
        PCRE.INFO_JITSIZE::UInt32,
        reported::Ref{UInt},
    )::Cint
    reported[] == 0 && return C_NULL, 0
    # After three words for the allocator and one for the tables.
    functions = unsafe_load(Ptr{Ptr{UInt}}(pattern), 5)
    # Three entries, three lists of constants, and three lengths. Base compiles only the first.
    functions != C_NULL && unsafe_load(functions, 7) == reported[] || return C_NULL, 0
    return Ptr{Cvoid}(unsafe_load(functions, 1)), reported[]
end
