# Evaluating code, loading packages and running finalizers.

Base.@nospecializeinfer function eval_with_checks(home::Module, @nospecialize(code))
    checked = AUTOCANCEL[] && CANCEL_TOKEN[] !== nothing ? Transform.with_checks(code) : code
    return Internals.eval_unchecked(home, checked)
end
divert(INSTEAD, eval_with_checks, which(Core.eval, (Module, Any)); is_repair = true)

# A package that is half loaded stays so for the rest of the process.
function plain_require end

require_shielded(into::Module, name::Symbol) = @in_scope scope_under(nothing) plain_require(into, name)
repair(require_shielded, plain_require, PRIVATE_METHODS.require; is_repair = false)

# Julia notes that a finalizer is running only when the collector has called it.
function plain_finalize end

finalize_whole(@nospecialize(object)) = protected(() -> plain_finalize(object))
repair(finalize_whole, plain_finalize, which(finalize, (Any,)))
