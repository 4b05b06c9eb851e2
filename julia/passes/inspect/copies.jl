# Watching the JIT compile a copy of a method.
#
# `code_llvm` binds no callee and ignores a module's optimisation level, so its code is not the code
# that runs. A copy goes through the JIT itself. It is in no cache, so nothing ever calls it.

# Returns the findings of the session that `open_session` opens, given the method's name.
function observe_compilation(
    open_session::Function,
    @nospecialize(f),
    @nospecialize(types),
)::Vector{Row}
    f isa Internals.Builtin && throw(ArgumentError("$f is built in, and is not compiled"))
    world = Internals.get_world_counter()
    instance = Internals.compiled_instance(Internals.signature_type(f, types), world)
    source = Internals.optimised_source(instance, world)
    source isa Internals.CodeInfo || throw(LoweringError("cannot infer $instance"))
    Internals.compile_callees(source, world)
    code = Internals.uncached_copy(instance, source, world)
    _, findings = observe(open_session(String(instance.def.name))) do
        Internals.compile_copy(code, source)
    end
    return findings
end
