# Evaluating code, loading packages and running finalizers.

Base.@nospecializeinfer function eval_with_checks(::Original, home::Module, @nospecialize(code))
    checked = AUTOCANCEL[] && CANCEL_TOKEN[] !== nothing ? Transform.with_checks(code) : code
    return Internals.eval_unchecked(home, checked)
end
repair(eval_with_checks, which(Core.eval, (Module, Any)))

# A package that is half loaded stays so for the rest of the process.
foreach(method -> divert(INSTEAD, shielded, method), PRIVATE_METHODS.loaders)

# Julia notes that a finalizer is running only when the collector has called it.
finalize_whole(original, @nospecialize(object)) = protected(() -> original(object))
repair(finalize_whole, which(finalize, (Any,)))
