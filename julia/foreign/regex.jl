# Regular expressions. The code that PCRE generates for a pattern holds no lock and allocates nothing,
# and each match sets up its stack anew.

const Subject = Union{String, SubString{String}}

@noinline function match_pattern(
    original,
    pattern::Ptr{Cvoid},
    subject::Subject,
    offset::Int,
    options::UInt32,
    data::Ptr{Cvoid},
)::Bool
    run() = original(pattern, subject, offset, options, data)
    return attempting(run, governing_source()) do source
        return try_abandonable(run, source, (ForeignCode(Internals.generated_code(pattern)...),))
    end
end

const MATCH_ARGUMENTS = (Ptr{Cvoid}, Subject, Int, UInt32)

let method = only(methods(Internals.match_pattern))
    divert(INSTEAD, match_pattern, method; only = Tuple{MATCH_ARGUMENTS..., Ptr{Cvoid}})
    @eval const PLAIN_MATCH = $(DIVERTS[method].original)
end

# Base would not free the block for the results if the match threw.
function match_and_keep(
    _,
    pattern::Ptr{Cvoid},
    subject::Subject,
    offset::Int,
    options::UInt32,
)::Tuple{Bool, Ptr{Cvoid}}
    data = PCRE.create_match_data(pattern)
    try
        return match_pattern(PLAIN_MATCH, pattern, subject, offset, options, data), data
    catch
        PCRE.free_match_data(data)
        rethrow()
    end
end

function match_and_free(original, arguments::Vararg{Any, 4})::Bool
    is_match, data = match_and_keep(original, arguments...)
    PCRE.free_match_data(data)
    return is_match
end

for (advice, f) in (match_and_keep => PCRE.exec_r_data, match_and_free => PCRE.exec_r)
    method = only(methods(f))
    divert(INSTEAD, advice, method; only = Tuple{MATCH_ARGUMENTS...})
    for Text in (String, SubString{String})
        precompile(advice, (typeof(DIVERTS[method].original), Ptr{Cvoid}, Text, Int, UInt32))
    end
end

# Base passes on a bare pointer, which a collection in the code above must not free.
keep_alive(_, first, second, _...)::Nothing = Base.donotdelete(first, second)
foreach(method -> divert(AFTER, keep_alive, method), Internals.REGEX_SEARCHES)
