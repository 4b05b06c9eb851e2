# Which of Base's functions may be unwound from a callback.

function is_base(instance::Core.MethodInstance)::Bool
    method = instance.def
    return method isa Method && is_base(method.module)
end

is_base(mod::Module)::Bool = Base.moduleroot(mod) in (Base, Core, Compiler)

# The parts of Base that keep no invariant broken while they call other code: they read their
# arguments, fill in a result element by element, or clean up with `finally`.
const TRANSPARENT_FILES = [
    "accumulate.jl",
    "anyall.jl",
    "asyncevent.jl",
    "asyncmap.jl",
    "boot.jl",
    "broadcast.jl",
    "client.jl",
    "error.jl",
    "generator.jl",
    "iterators.jl",
    "namedtuple.jl",
    "ntuple.jl",
    "operators.jl",
    "reduce.jl",
    "reducedim.jl",
    "scopedvalues.jl",
    "threadingconstructs.jl",
    "threads_overloads.jl",
    "timing.jl",
    "tuple.jl",
]
const TRANSPARENT_FUNCTIONS = [
    :map,
    :map!,
    :map_n!,
    :foreach,
    :filter,
    :mapslices,
    :inner_mapslices!,
    :_collect,
    :collect,
    :collect_similar,
    :collect_to!,
    :collect_to_with_first!,
    :grow_to!,
    :findall,
    :_findall,
    :findfirst,
    :findlast,
    :findnext,
    :findprev,
    :get,
    :get!,
    :Dict,
    :dict_with_eltype,
    :include,
    :_include,
    :include_string,
    :IncludeInto,
    :evalfile,
    :open,
    :cd,
    :mktemp,
    :mktempdir,
    :withenv,
    :task_local_storage,
    :sprint,
    :with_logger,
    :with_logstate,
    :RedirectStdStream,
    :redirect_stdio,
    :acquire,
]

is_base_update(activation::Activation)::Bool = any(is_base_update, activation.instances)

function is_base_update(instance::Core.MethodInstance)::Bool
    is_base(instance) || return false
    method = instance.def::Method
    file = basename(String(method.file))
    file in TRANSPARENT_FILES && return false
    # The task of `Channel(f)`.
    file == "channels.jl" && startswith(String(method.name), '#') && return false
    return plain_name(method.name) ∉ TRANSPARENT_FUNCTIONS
end

# `#f#12` is the body of a method of `f` that has keyword arguments.
function plain_name(name::Symbol)::Symbol
    text = String(name)
    last = startswith(text, '#') ? findnext('#', text, 2) : nothing
    return last === nothing ? name : Symbol(text[2:prevind(text, last)])
end
