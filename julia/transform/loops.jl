# Where checks go: on each way round a loop, and at the start of a function that may recurse.

loop_check()::Expr = foreign_call("rl_loop_check", Nothing, Internals.ONLY_THROWS)
entry_check()::Expr = foreign_call("rl_recursion_check", Nothing, Internals.ONLY_THROWS)

# How far the call of `iterate` is from the jump that ends a round of a `for` loop, and the first call
# from the start of the body.
const ITERATE_DISTANCE = 5

function add_loop_checks!(insertions::Vector{Insertion}, code::CodeInfo, check::Expr)::Nothing
    statements = code.code
    has_try = any(statement -> statement isa EnterNode, statements)
    calls_iterate(index::Int) = index >= 1 && is_call_of(statements[index], :iterate)
    for jump in eachindex(statements)
        header = jump_target(statements[jump])
        0 < header <= jump || continue
        opening = opening_of_test_set(statements, header:jump)
        if opening != 0
            push!(insertions, Insertion(opening + 1, check))
            continue
        end
        # The check comes before `iterate`, so that an item which is taken reaches the body.
        is_for = calls_iterate(jump - ITERATE_DISTANCE) && calls_iterate(header - ITERATE_DISTANCE)
        has_hints = jump > 1 && Meta.isexpr(statements[jump - 1], :loopinfo)
        push!(insertions, Insertion(is_for ? jump - ITERATE_DISTANCE : jump - has_hints, check))
        # A signal may stop the loop before its first round, so a `catch` must be inferred for that
        # state of the variables too.
        has_try || continue
        entry = is_for ?
            Insertion(header - ITERATE_DISTANCE, check) :
            Insertion(header, Any[check], 1:(header - 1))
        push!(insertions, entry)
    end
    return nothing
end

# A round of `@testset for` begins under the limit of the set before it, which may have run out. Returns
# the statement that opens the round's own set, or zero for any other loop.
function opening_of_test_set(statements::Vector{Any}, loop::UnitRange{Int})::Int
    has_closed = false
    for index in loop
        callee = callee_of(statements, index)
        callee isa GlobalRef && callee.name in (:push_testset, :pop_testset) || continue
        Internals.package_of(callee.mod) == Internals.TEST || continue
        callee.name === :push_testset && return has_closed ? index : 0
        has_closed |= callee.name === :pop_testset
    end
    return 0
end

# The check goes inside each `try` that the function reaches before its first call.
function add_entry_check!(insertions::Vector{Insertion}, code::CodeInfo)::Nothing
    position = 1
    for (index, statement) in enumerate(code.code)
        Meta.isexpr(statement, :(=)) && (statement = (statement::Expr).args[2])
        if statement isa EnterNode
            position = index + 1
            # A `catch` that tries again by recursion would otherwise catch every request.
            statement.catch_dest == 0 ||
                has_finally(code, index) ||
                push!(insertions, Insertion(statement.catch_dest, entry_check()))
        elseif statement isa Union{GotoNode, GotoIfNot, ReturnNode} ||
                (Meta.isexpr(statement, :call) && !is_boxing(statement::Expr))
            break
        end
    end
    push!(insertions, Insertion(position, Any[entry_check()], NOWHERE))
    return nothing
end

is_boxing(call::Expr)::Bool = call.args[1] === GlobalRef(Core, :Box)

# No added check throws from the function's statement `first` to its return.
function add_protection!(insertions::Vector{Insertion}, code::CodeInfo, first::Int)::Nothing
    effects = Internals.HARMLESS | Internals.NOTHROW
    start = Internals.intrinsic_call(:jl_sigatomic_begin, effects)
    push!(insertions, Insertion(first, Any[start], 1:(first - 1)))
    for position in returns(code)
        push!(insertions, Insertion(position, Internals.intrinsic_call(:jl_sigatomic_end, effects)))
    end
    return nothing
end
