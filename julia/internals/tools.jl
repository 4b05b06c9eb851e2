# What the REPL hook, the inspection tools and `build_sysimage` need.

# Writes at once, without the event loop.
const RAW_STDERR = Core.stderr
const RAW_STDOUT = Core.stdout

# Returns the old one.
replace_stdout!(io::IO)::IO = swapglobal!(Base, :stdout, io)

# Test's sets that `task` is in, outermost first.
function open_test_sets(task::Task)::Vector{Any}
    storage = task.storage
    return storage === nothing ? [] : collect(Any, get(storage, :__BASETESTNEXT__, ()))
end

repl_backend() = Base.active_repl_backend

function repl_module()::Union{Nothing, Module}
    found = Base.REPL_MODULE_REF[]
    return found === Base ? nothing : found
end

active_module()::Module = Base.active_module()

instance_for(@nospecialize(signature), world::UInt)::MethodInstance = Base.specialize_method(
    Base._which(signature; world),
)

optimised_source(instance::MethodInstance, world::UInt) = Compiler.typeinf_code(
    NativeInterpreter(world),
    instance,
    true,
)

link_command(archive::String, image::String)::Cmd = Base.Linking.link_image_cmd(archive, image)

# The type that inference finds for `f()`.
@inline result_type(f::F) where {F} = Base.promote_op(f)
