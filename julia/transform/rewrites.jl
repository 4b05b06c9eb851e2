# Giving a method its checks, and taking them away.

# Adds to `code` what a method with this role needs. Returns whether it has checks now, or `nothing`
# if it is unchanged.
function add_checks!(code::CodeInfo, role::Role, extras::UInt8, first::Int = 1)::Union{
    Nothing,
    Bool,
}
    insertions = Insertion[]
    # Inference may run such code itself, or drop the handlers around it.
    has_promised = Internals.promises(code) & (Internals.NOTHROW | Internals.TERMINATES) != 0
    if role == ORDINARY && !has_promised
        extras & CHECKS_ENTRY == 0 || add_entry_check!(insertions, code)
        add_loop_checks!(insertions, code, loop_check())
    end
    has_checks = !isempty(insertions)
    marks = Insertion[]
    if extras & IS_PROTECTED != 0
        add_protection!(marks, code, first)
    elseif role == ORDINARY && !has_promised
        add_cleanup_marks!(marks, code, CLEANUP_MARKS)
    end
    has_checks || !isempty(marks) || return nothing
    insert_all!(code, append!(marks, insertions))
    code.has_fcall = true
    return has_checks
end

# The record of `method`, which has its checks and `extras` afterwards.
function rewrite!(method::Method, extras::UInt8 = 0x00)::Rewrite
    known = get(STATE.rewrites, method, nothing)
    known !== nothing && known.extras & extras == extras && return known
    rewrite = STATE.rewrites[method] = something(known, Rewrite(nothing, 0x00, false, 0))
    rewrite.extras |= extras
    role = role_of(method)
    (role == TOOL || role == RUNTIME || !Internals.has_source(method)) && return rewrite
    original = @something(rewrite.original, Internals.stored_source(method))
    code = Internals.source_of(method, original)
    has_checks = if method.is_for_opaque_closure
        # Julia may interpret it.
        add_interpretable_checks!(code) ? true : nothing
    else
        add_checks!(code, role, rewrite.extras, first_own_statement(method))
    end
    has_checks === nothing && return rewrite
    Internals.store_source!(method, Internals.stored_source(method, code))
    rewrite.original, rewrite.has_checks, rewrite.stamp = original, has_checks, tick!()
    return rewrite
end

# The same for the expansion of a generated function, which `entry` holds.
function rewrite!(entry::CodeInstance, extras::UInt8 = 0x00)::Rewrite
    known = get(STATE.rewrites, entry, nothing)
    known !== nothing && known.extras & extras == extras && return known
    rewrite = STATE.rewrites[entry] = something(known, Rewrite(nothing, 0x00, false, 0))
    rewrite.extras |= extras
    original = @something(rewrite.original, Internals.stored_source(entry))
    code = copy(original.source::CodeInfo)
    has_checks = add_checks!(code, role_of(instance_of(entry).def::Method), rewrite.extras)
    has_checks === nothing && return rewrite
    Internals.store_source!(entry, code)
    rewrite.original, rewrite.has_checks, rewrite.stamp = original, has_checks, tick!()
    return rewrite
end

# Whether no check may throw inside a call of `method`.
function must_stay_whole(method::Method)::Bool
    role = role_of(method)
    role == ORDINARY || return role == WHOLE
    return get!(STAYS_WHOLE, method) do
        Internals.has_source(method) &&
            Internals.promises(Internals.source_of(method)) & Internals.NOTHROW != 0
    end
end

# Ordinary methods, with whether that holds for them too.
const STAYS_WHOLE = IdDict{Method, Bool}()

function undo_rewrites!()::Nothing
    for (owner, rewrite) in STATE.rewrites
        original = rewrite.original
        if original !== nothing && owner isa Method
            Internals.store_source!(owner, original)
        elseif original !== nothing
            Internals.store_source!(owner::CodeInstance, original.source::CodeInfo)
        end
    end
    empty!(STATE.rewrites)
    return nothing
end
