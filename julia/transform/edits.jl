# Inserting statements into lowered code.

# Statements to go before the one at `position`. Jumps to that one land on them if they come from a
# statement in `taken`. Among the new statements, `Own(n)` is the value or the label of the nth, and
# one past the last is what follows them.
struct Insertion
    position::Int
    statements::Vector{Any}
    taken::UnitRange{Int}
end

Insertion(position::Int, statement::Expr)::Insertion = Insertion(position, Any[statement], ANYWHERE)

const ANYWHERE = 1:typemax(Int)
const NOWHERE = 1:0

struct Own
    index::Int
end

# A jump among inserted statements, unless `condition` holds.
struct SkipUnless
    condition::Own
    target::Own
end

function jump_target(@nospecialize(statement))::Int
    statement isa GotoNode && return statement.label
    return statement isa GotoIfNot ? statement.dest : 0
end

# Insertions at one position keep their order.
function insert_all!(code::CodeInfo, insertions::Vector{Insertion})::CodeInfo
    count = length(code.code)
    before = [Insertion[] for _ in 1:count]
    foreach(insertion -> push!(before[insertion.position], insertion), insertions)
    moved = cumsum(1 + size_of(group) for group in before)
    function label(target::Int, from::Int)::Int
        start = moved[target] - size_of(before[target])
        for insertion in before[target]
            from in insertion.taken && break
            start += length(insertion.statements)
        end
        return start
    end
    statements, origins, is_new = Any[], Int[], Bool[]
    for index in 1:count
        for insertion in before[index]
            offset = length(statements)
            for statement in insertion.statements
                push!(statements, renumbered(statement, moved, offset))
                push!(origins, index)
                push!(is_new, true)
            end
        end
        statement = renumbered(code.code[index], moved, 0)
        if statement isa GotoNode
            statement = GotoNode(label(statement.label, index))
        elseif statement isa GotoIfNot
            statement = GotoIfNot(statement.cond, label(statement.dest, index))
        elseif statement isa EnterNode && statement.catch_dest != 0
            statement = EnterNode(statement, label(statement.catch_dest, index))
        end
        push!(statements, statement)
        push!(origins, index)
        push!(is_new, false)
    end
    code.code = statements
    Internals.follow_origins!(code, origins, is_new)
    return code
end

function size_of(insertions::Vector{Insertion})::Int
    total = 0
    for insertion in insertions
        total += length(insertion.statements)
    end
    return total
end

# `part`, with each value under its new number. Labels of the old code are left to the caller.
function renumbered(@nospecialize(part), moved::Vector{Int}, offset::Int)
    if part isa SSAValue
        return SSAValue(moved[part.id])
    elseif part isa Own
        return SSAValue(offset + part.index)
    elseif part isa SkipUnless
        return GotoIfNot(SSAValue(offset + part.condition.index), offset + part.target.index)
    elseif part isa GotoIfNot
        return GotoIfNot(renumbered(part.cond, moved, offset), part.dest)
    elseif part isa ReturnNode && isdefined(part, :val)
        return ReturnNode(renumbered(part.val, moved, offset))
    elseif part isa EnterNode && isdefined(part, :scope)
        return EnterNode(part.catch_dest, renumbered(part.scope, moved, offset))
    elseif part isa Expr && part.head !== :inert && part.head !== :toplevel
        result = Expr(part.head)
        for argument in part.args
            push!(result.args, renumbered(argument, moved, offset))
        end
        return result
    end
    return part
end

# Whether `statement` calls the function of Base that has this name, as lowering writes it.
function is_call_of(@nospecialize(statement), name::Symbol)::Bool
    Meta.isexpr(statement, :(=)) && (statement = (statement::Expr).args[2])
    Meta.isexpr(statement, :call) || return false
    callee = (statement::Expr).args[1]
    return callee isa GlobalRef && callee.mod === Base && callee.name === name
end

# What the statement at `index` calls, or `nothing`.
function callee_of(statements::Vector{Any}, index::Int)
    statement = statements[index]
    Meta.isexpr(statement, :(=)) && (statement = (statement::Expr).args[2])
    Meta.isexpr(statement, :call) || return nothing
    callee = (statement::Expr).args[1]
    return callee isa SSAValue ? statements[callee.id] : callee
end

returns(code::CodeInfo)::Vector{Int} = Int[
    index for index in eachindex(code.code) if code.code[index] isa ReturnNode
]
