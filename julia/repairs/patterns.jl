# `replace` has a block of PCRE's for each regular expression, and would not free them after a request.
# So the task lists them.

const MatchBlocks = Vector{Ptr{Cvoid}}

function replacing(original, arguments::Vararg{Any, N}) where {N}
    blocks = MatchBlocks()
    return mending(
        () -> task_local_storage(() -> original(arguments...), MatchBlocks, blocks),
        () -> foreach(Internals.PCRE.free_match_data, blocks),
    )
end

listed_blocks()::MatchBlocks = get(MatchBlocks, task_local_storage(), MatchBlocks)

function after_new_block(pattern::Internals.RegexAndMatchData, ::Regex)::Nothing
    push!(listed_blocks(), pattern.match_data)
    return nothing
end

function before_freeing(pattern::Internals.RegexAndMatchData)::Nothing
    blocks = listed_blocks()
    index = findfirst(==(pattern.match_data), blocks)
    index === nothing || deleteat!(blocks, index)
    return nothing
end

let Plain = Tuple{Vararg{Pair{<:Union{AbstractChar, AbstractString, Function}}}}
    (; to_string, to_stream, new_block, free_block) = Internals.REPLACE_METHODS
    divert(INSTEAD, replacing, to_string; exempt = Tuple{Any, Any, Plain, Int})
    divert(INSTEAD, replacing, to_stream; exempt = Tuple{Any, Any, Any, Plain, Int})
    divert(AFTER, after_new_block, new_block)
    divert(BEFORE, before_freeing, free_block)
end
