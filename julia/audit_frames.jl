# What is running at a return address, and whether unwinding it could tear one of Base's updates.

const Compiler = Core.Compiler

@enum FrameKind::UInt8 begin
    JULIA       # A compiled method, or compiled top-level code.
    OWN         # A method of this package.
    BARRIER     # `run_under`.
    RUNTIME     # Julia's C code, or a wrapper that converts between calling conventions.
    OPAQUE_CALL # Julia's C code behind `eval` or `invokelatest`, which inference cannot see into.
    FOREIGN
    UNKNOWN
end

# One function of a frame: its own, or one that was inlined into it.
struct Activation
    # What it may be, as far as the name tells.
    instances::Vector{Core.MethodInstance}
    # The line in the function, then the line in each macro that was expanded there.
    lines::Vector{Int}
end

struct Frame
    address::Ptr{Cvoid}
    kind::FrameKind
    code::Union{Nothing, Core.CodeInstance}
    # Outermost first.
    activations::Vector{Activation}
    # What else may be running, because LLVM merged code from several places and lost its line.
    hidden::Vector{Core.MethodInstance}
    tears::Bool
    tears_as_innermost::Bool
end

Frame(address::Ptr{Cvoid}, kind::FrameKind)::Frame = Frame(
    address,
    kind,
    nothing,
    Activation[],
    Core.MethodInstance[],
    false,
    false,
)

const FRAMES = IdDict{Any, Any}()

frame_at(address::Ptr{Cvoid})::Frame = remembered(() -> describe_frame(address), FRAMES, address)

function describe_frame(address::Ptr{Cvoid})::Frame
    library, symbol = native_origin(address)
    if startswith(basename(library), "libjulia")
        opaque = symbol in ("jl_toplevel_eval_flex", "jl_f_invokelatest", "jl_f_invoke_in_world")
        return Frame(address, opaque ? OPAQUE_CALL : RUNTIME)
    end
    # This spares reading our own debug information.
    (library == LIBRARY || address == C_NULL) && return Frame(address, FOREIGN)
    locations = StackTraces.lookup(address)
    outermost = locations[end]
    outermost.from_c && return Frame(address, kind_of_nameless(outermost, library))
    code = running_code(outermost.linfo, address)
    code === nothing && return Frame(address, UNKNOWN)
    return describe_julia_frame(address, code, locations)
end

# Code without Julia's debug information. What Julia generates of that is wrappers and stubs, except
# under `-g0`, when top-level code cannot be told from them.
function kind_of_nameless(location::StackTraces.StackFrame, library::String)::FrameKind
    location.linfo === nothing || return RUNTIME
    isempty(library) && return Base.JLOptions().debug_level == 0 ? UNKNOWN : RUNTIME
    name = String(location.func)
    return any(prefix -> startswith(name, prefix), ("jfptr_", "tojlinvoke")) ? RUNTIME : FOREIGN
end

# The shared library and the exported function that hold `address`. Either may be empty.
function native_origin(address::Ptr{Cvoid})::Tuple{String, String}
    info = Ref((C_NULL, C_NULL, C_NULL, C_NULL))
    @ccall dladdr(address::Ptr{Cvoid}, info::Ptr{Cvoid})::Cint
    text(pointer) = pointer == C_NULL ? "" : unsafe_string(Ptr{UInt8}(pointer))
    return text(info[][1]), text(info[][3])
end

# Frames in an image name only their method instance, and top-level code names nothing.
function running_code(@nospecialize(named), address::Ptr{Cvoid})::Union{Nothing, Core.CodeInstance}
    named isa Core.CodeInstance && return named.def isa Core.MethodInstance ? named : nothing
    # It is the candidate whose machine code starts last before `address`.
    best, best_start = nothing, C_NULL
    for instance in (named isa Core.MethodInstance ? [named] : running_thunks())
        for code in cached_code(instance)
            start = @atomic :monotonic code.specptr
            best_start < start <= address && ((best, best_start) = (code, start))
        end
    end
    return best
end

function cached_code(instance::Core.MethodInstance)::Vector{Core.CodeInstance}
    codes = Core.CodeInstance[]
    isdefined(instance, :cache) && push!(codes, instance.cache)
    while !isempty(codes) && isdefined(codes[end], :next)
        push!(codes, codes[end].next)
    end
    return codes
end

function describe_julia_frame(
    address::Ptr{Cvoid},
    code::Core.CodeInstance,
    locations::Vector{StackTraces.StackFrame},
)::Frame
    instance = code.def::Core.MethodInstance
    method = instance.def
    own = method isa Method && method.module === RustLowering
    own && method.name === :run_under && return Frame(address, BARRIER)
    activations = [Activation([instance], [locations[end].line])]
    # Debug information is a tree, with a node for each inlined call.
    nodes = isdefined(code, :debuginfo) ? [code.debuginfo] : Core.DebugInfo[]
    for index in (length(locations) - 1):-1:1
        location = locations[index]
        if location.func === Symbol("macro expansion")
            push!(activations[end].lines, location.line)
            continue
        end
        nodes = inlined_calls(nodes, location.func)
        isempty(nodes) && return Frame(address, UNKNOWN)
        instances = Core.MethodInstance[node.def for node in nodes]
        push!(activations, Activation(instances, [location.line]))
    end
    hidden = Core.MethodInstance[]
    hides_update = locations[1].line <= 0 && collect_hidden!(hidden, nodes, false)
    pure = Compiler.is_effect_free(Compiler.decode_effects(code.ipo_purity_bits))
    tears(count) = !pure && (hides_update || any(is_base_update, activations[1:count]))
    kind = own ? OWN : JULIA
    every, real = length(activations), count_without_leaves(activations)
    return Frame(address, kind, code, activations, hidden, tears(every), tears(real))
end

function inlined_calls(nodes::Vector{Core.DebugInfo}, name::Symbol)::Vector{Core.DebugInfo}
    calls = Core.DebugInfo[]
    for node in nodes, call in node.edges
        instance = (call::Core.DebugInfo).def
        instance isa Core.MethodInstance || continue
        (instance.def::Method).name === name && push!(calls, call)
    end
    return calls
end

# Adds everything that was inlined under `nodes`. Returns whether some of that is a callback from one
# of Base's updates.
function collect_hidden!(
    hidden::Vector{Core.MethodInstance},
    nodes::Vector{Core.DebugInfo},
    in_update::Bool,
)::Bool
    found = false
    for node in nodes, call in node.edges
        instance = (call::Core.DebugInfo).def
        instance isa Core.MethodInstance || continue
        push!(hidden, instance)
        found |= in_update && !is_base(instance)
        found |= collect_hidden!(hidden, [call], in_update || is_base_update(instance))
    end
    return found
end

# A point borrows the line of a neighbouring instruction, which is often part of a small function of
# Base such as `iterate` or `<`. The point is not inside such a function unless that has a loop.
function count_without_leaves(activations::Vector{Activation})::Int
    is_leaf(instance) = is_base(instance) && !has_loop(lowered(instance))
    count = length(activations)
    while count > 1 && all(is_leaf, activations[count].instances)
        count -= 1
    end
    return count
end

has_loop(::Nothing)::Bool = true
has_loop(source::Core.CodeInfo)::Bool = any(
    index -> jumps_back(source.code[index], index),
    eachindex(source.code),
)

jumps_back(@nospecialize(statement), index::Int)::Bool = jump_target(statement) <= index

function jump_target(@nospecialize(statement))::Int
    statement isa Core.GotoNode && return statement.label
    return statement isa Core.GotoIfNot ? statement.dest : typemax(Int)
end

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
    "asyncmap.jl",
    "boot.jl",
    "broadcast.jl",
    "client.jl",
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
