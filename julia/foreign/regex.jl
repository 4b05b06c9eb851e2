# Regular expressions. The code that PCRE generates for a pattern holds no lock and allocates nothing,
# and each match sets up its stack anew. Its interpreter allocates, but only through the block for the results.

const Subject = Union{String, SubString{String}}

# With any other, such as those of `startswith` and `endswith`, PCRE interprets the pattern.
const GENERATED_OPTIONS = PCRE.NO_UTF_CHECK |
    PCRE.NOTBOL |
    PCRE.NOTEOL |
    PCRE.NOTEMPTY |
    PCRE.NOTEMPTY_ATSTART

@noinline function match_pattern(
    original,
    pattern::Ptr{Cvoid},
    subject::Subject,
    offset::Int,
    options::UInt32,
    data::Ptr{Cvoid},
    needs_results::Bool = true,
)::Bool
    run(into::Ptr{Cvoid} = data) = original(pattern, subject, offset, options, into)
    return attempting(run, governing_source()) do source
        code = ForeignCode(Internals.generated_code(pattern)...)
        code.start != 0 &&
            options & ~GENERATED_OPTIONS == 0 &&
            return try_abandonable(run, source, (code,), true)
        found = try_interpreting(run, source, pattern)
        return needs_results && found === Some(true) ? Some(run()) : found
    end
end

const INTERPRETER = OncePerProcess{ForeignCode}(
    () -> ForeignCode(cglobal((:pcre2_match_8, PCRE_LIB))),
)

allocate_listed(bytes::Csize_t, blocks::Vector{Ptr{Cvoid}})::Ptr{Cvoid} = last(push!(
    blocks,
    Libc.malloc(bytes),
))
keep_listed(::Ptr{Cvoid}, ::Ptr{Cvoid})::Nothing = nothing

# Matches into a block of its own, which an abandoned interpreter may leave in any state.
function try_interpreting(run::F, source::CancellationTokenSource, pattern::Ptr{Cvoid})::Union{
    Nothing,
    Some{Bool},
} where {F}
    blocks = Ptr{Cvoid}[]
    try
        GC.@preserve blocks begin
            context = @ccall PCRE_LIB.pcre2_general_context_create_8(
                @cfunction(allocate_listed, Ptr{Cvoid}, (Csize_t, Ref{Vector{Ptr{Cvoid}}}))::Ptr{
                    Cvoid,
                },
                @cfunction(keep_listed, Cvoid, (Ptr{Cvoid}, Ptr{Cvoid}))::Ptr{Cvoid},
                blocks::Any,
            )::Ptr{Cvoid}
            data = @ccall PCRE_LIB.pcre2_match_data_create_from_pattern_8(
                pattern::Ptr{Cvoid},
                context::Ptr{Cvoid},
            )::Ptr{Cvoid}
            C_NULL in blocks && throw(OutOfMemoryError())
            return try_abandonable(() -> run(data), source, (INTERPRETER(),), true)
        end
    finally
        foreach(Libc.free, blocks)
    end
end

const MATCH_ARGUMENTS = (Ptr{Cvoid}, Subject, Int, UInt32)

let method = only(methods(Internals.match_pattern))
    divert(INSTEAD, match_pattern, method; only = Tuple{MATCH_ARGUMENTS..., Ptr{Cvoid}})
    @eval const PLAIN_MATCH = $(DIVERTS[method].original)
end

# Base would not free the block for the results if the match threw.
function match_and_keep(
    original,
    pattern::Ptr{Cvoid},
    subject::Subject,
    offset::Int,
    options::UInt32,
    needs_results::Bool = true,
)::Tuple{Bool, Ptr{Cvoid}}
    data = PCRE.create_match_data(pattern)
    try
        return match_pattern(PLAIN_MATCH, pattern, subject, offset, options, data, needs_results),
            data
    catch
        PCRE.free_match_data(data)
        rethrow()
    end
end

function match_and_free(original, arguments::Vararg{Any, 4})::Bool
    is_match, data = match_and_keep(original, arguments..., false)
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
keep_alive(_, first, second, _...)::Nothing = Internals.donotdelete(first, second)
foreach(method -> divert(AFTER, keep_alive, method), Internals.REGEX_SEARCHES)
