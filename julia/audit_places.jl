# Which statements of its lowered code a frame may be at.

# The statements at which a frame may be stopped, given its lines: calls and the ends of loops. The
# less is known about the lines, the more statements qualify.
function places(source::Core.CodeInfo, lines::Vector{Int})::Vector{Int}
    stops, on_line, stops_on_line = Int[], Int[], Int[]
    for (index, scopes) in enumerate(statement_scopes(source))
        is_stop = can_stop(source.code[index], index)
        is_stop && push!(stops, index)
        is_at(scopes, lines) || continue
        push!(on_line, index)
        is_stop && push!(stops_on_line, index)
    end
    return isempty(on_line) ? stops : isempty(stops_on_line) ? on_line : stops_on_line
end

# The ends of the loops in `source`, and the calls through which `code` has other loops inlined.
function loop_places(source::Core.CodeInfo, code::Core.CodeInstance)::Vector{Int}
    stops = filter(index -> jumps_back(source.code[index], index), eachindex(source.code))
    calls = code.debuginfo.edges
    with_loop = fill(false, length(calls))
    for index in eachindex(with_loop)
        loops = Core.MethodInstance[]
        collect_loops!(loops, calls[index]::Core.DebugInfo, false)
        with_loop[index] = !isempty(loops)
    end
    any(with_loop) || return stops
    for optimised in Iterators.countfrom(1)
        statement, call, _ = Base.IRShow.getdebugidx(code.debuginfo, optimised)
        statement < 0 && break
        call > 0 && with_loop[call] && statement ∉ stops && push!(stops, statement)
    end
    return stops
end

# A point is at the end of a loop, and may have the line of any statement in that loop.
function ends_of_loops(source::Core.CodeInfo, statements::Vector{Int})::Vector{Int}
    ends = Int[]
    for start in statements, index in start:length(source.code)
        jump_target(source.code[index]) <= start || continue
        push!(ends, index)
        break
    end
    return ends
end

function is_at(scopes::Vector{Base.IRShow.LineInfoNode}, lines::Vector{Int})::Bool
    !isempty(lines) && length(scopes) == length(lines) || return false
    return all(level -> 0 < lines[level] == scopes[level].line, eachindex(lines))
end

can_stop(@nospecialize(statement), index::Int)::Bool = is_call(statement) ||
    jumps_back(statement, index)

function is_call(@nospecialize(statement))::Bool
    Meta.isexpr(statement, :(=)) && (statement = (statement::Expr).args[2])
    return Meta.isexpr(statement, (:call, :foreigncall, :invoke))
end

# Each statement's file and line, then those in the macros that made it.
function statement_scopes(source::Core.CodeInfo)::Vector{Vector{Base.IRShow.LineInfoNode}}
    all = Vector{Base.IRShow.LineInfoNode}[]
    for index in eachindex(source.code)
        scopes = Base.IRShow.buildLineInfoNode(source.debuginfo, nothing, index)
        push!(all, isempty(scopes) && index > 1 ? all[end] : scopes)
    end
    return all
end
