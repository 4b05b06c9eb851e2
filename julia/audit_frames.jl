# What is running at a return address, and whether unwinding it could tear one of Base's updates.

const Compiler = Core.Compiler

@enum FrameKind::UInt8 begin
    JULIA       # A compiled method, or compiled top-level code.
    OWN         # A method of this package.
    BARRIER     # `run_under`.
    RUNTIME     # Julia's C code, or a wrapper that converts between calling conventions.
    OPAQUE_CALL # Julia's C code behind `eval` or `invokelatest`, which inference cannot see into.
    SIGNAL      # What a signal puts on top of a loop that does not poll.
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

# Mutable, to be a key by identity.
mutable struct Frame
    const kind::FrameKind
    const code::Union{Nothing, Core.CodeInstance}
    # Outermost first.
    const activations::Vector{Activation}
    # What else may be running, where lines cannot tell.
    const hidden::Vector{Core.MethodInstance}
    # Whether all that is known of the place is that it is in a loop.
    const in_some_loop::Bool
    const tears::Bool
    const tears_as_innermost::Bool
end

Frame(kind::FrameKind)::Frame = Frame(kind, nothing, [], [], false, false, false)

const FRAMES = IdDict{Any, Any}()
const SUSPENDED_FRAMES = IdDict{Any, Any}()

# `suspended` says that a signal has stopped the code at `address`, which is no call.
function frame_at(address::Ptr{Cvoid}, suspended::Bool)::Frame
    cache = suspended ? SUSPENDED_FRAMES : FRAMES
    return remembered(() -> describe_frame(address, suspended), cache, address)
end

function describe_frame(address::Ptr{Cvoid}, suspended::Bool)::Frame
    address == C_NULL && return Frame(FOREIGN)
    library, symbol = native_origin(address)
    if startswith(basename(library), "libjulia")
        opaque = symbol in ("jl_toplevel_eval_flex", "jl_f_invokelatest", "jl_f_invoke_in_world")
        return Frame(opaque ? OPAQUE_CALL : RUNTIME)
    elseif library == LIBRARY
        injected = @ccall LIBRARY.rl_jl_is_injected(address::Ptr{Cvoid})::Bool
        return Frame(injected ? SIGNAL : FOREIGN)
    end
    locations = StackTraces.lookup(address)
    outermost = locations[end]
    outermost.from_c && return Frame(suspended ? UNKNOWN : kind_of_nameless(outermost, library))
    code = running_code(outermost.linfo, address)
    code === nothing && return Frame(UNKNOWN)
    suspended && return remembered(() -> describe_loops(code), SUSPENDED_FRAMES, code)
    return describe_julia_frame(code, locations)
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
    # fatou-ignore discouraged-function: the names last as long as their library is loaded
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
    code::Core.CodeInstance,
    locations::Vector{StackTraces.StackFrame},
)::Frame
    instance = code.def::Core.MethodInstance
    method = instance.def
    own = method isa Method && method.module === RustLowering
    own && method.name === :run_under && return Frame(BARRIER)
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
        isempty(nodes) && return Frame(UNKNOWN)
        instances = map(instance_of, nodes)
        push!(activations, Activation(instances, [location.line]))
    end
    hidden, hides_update = Core.MethodInstance[], false
    if locations[1].line <= 0
        # LLVM has merged code from several places.
        for node in nodes, call in inlined_calls(node)
            hides_update |= collect_hidden!(hidden, call, false)
        end
    end
    tears(count) = !is_pure(code) && (hides_update || any(is_base_update, activations[1:count]))
    every, real = length(activations), count_without_leaves(activations)
    # The end of a round of `@testset for` is outside the round's handler, but still under its limit.
    in_test_macro = endswith(String(locations[1].file), "/Test/src/Test.jl")
    kind = own ? OWN : JULIA
    return Frame(kind, code, activations, hidden, false, tears(every), in_test_macro || tears(real))
end

is_pure(code::Core.CodeInstance)::Bool = Compiler.is_effect_free(Compiler.decode_effects(
    code.ipo_purity_bits,
))

# The line of an arbitrary instruction may be that of any other in the function. So a suspended frame
# is taken to be in all of its loops at once.
function describe_loops(code::Core.CodeInstance)::Frame
    instance = code.def::Core.MethodInstance
    is_uninferred_thunk(instance) && return Frame(JULIA, code, [], [], true, false, false)
    isdefined(code, :debuginfo) || return Frame(UNKNOWN)
    hidden, tears = Core.MethodInstance[], is_base_update(instance)
    for call in inlined_calls(code.debuginfo)
        tears |= collect_loops!(hidden, call, false)
    end
    tears &= !is_pure(code)
    return Frame(JULIA, code, [Activation([instance], Int[])], hidden, true, tears, tears)
end

instance_of(call::Core.DebugInfo)::Core.MethodInstance = call.def

# Code that was optimised twice has the calls of the first time in its line table.
function inlined_calls(node::Core.DebugInfo)::Vector{Core.DebugInfo}
    calls = node.linetable === nothing ? Core.DebugInfo[] : inlined_calls(node.linetable)
    for call in node.edges
        (call::Core.DebugInfo).def isa Core.MethodInstance && push!(calls, call)
    end
    return calls
end

function inlined_calls(nodes::Vector{Core.DebugInfo}, name::Symbol)::Vector{Core.DebugInfo}
    calls = Core.DebugInfo[]
    for node in nodes, call in inlined_calls(node)
        (instance_of(call).def::Method).name === name && push!(calls, call)
    end
    return calls
end

# Adds `call` and all that is inlined in it. Returns whether some of that is a callback from one of
# Base's updates.
function collect_hidden!(
    hidden::Vector{Core.MethodInstance},
    call::Core.DebugInfo,
    in_update::Bool,
)::Bool
    instance = instance_of(call)
    push!(hidden, instance)
    found = in_update && !is_base(instance)
    for inner in inlined_calls(call)
        found |= collect_hidden!(hidden, inner, in_update || is_base_update(instance))
    end
    return found
end

# The same for only the calls that have a loop in them, and the loops that have a callback in them.
function collect_loops!(
    hidden::Vector{Core.MethodInstance},
    call::Core.DebugInfo,
    in_update::Bool,
)::Bool
    instance, count = instance_of(call), length(hidden)
    in_update |= is_base_update(instance)
    loops = has_loop(instance)
    found = loops && in_update && collect_hidden!(Core.MethodInstance[], call, true)
    for inner in inlined_calls(call)
        found |= collect_loops!(hidden, inner, in_update)
    end
    (loops || length(hidden) > count) && push!(hidden, instance)
    return found
end

# A point borrows the line of a neighbouring instruction, which is often part of a small function of
# Base such as `iterate` or `<`. The point is not inside such a function unless that has a loop.
function count_without_leaves(activations::Vector{Activation})::Int
    is_leaf(instance) = is_base(instance) && !has_loop(instance)
    count = length(activations)
    while count > 1 && all(is_leaf, activations[count].instances)
        count -= 1
    end
    return count
end

const LOOPS = IdDict{Any, Any}()

has_loop(instance::Core.MethodInstance)::Bool = remembered(LOOPS, instance) do
    source = lowered(instance)
    source === nothing ||
        any(index -> jumps_back(source.code[index], index), eachindex(source.code))
end

jumps_back(@nospecialize(statement), index::Int)::Bool = jump_target(statement) <= index

function jump_target(@nospecialize(statement))::Int
    statement isa Core.GotoNode && return statement.label
    return statement isa Core.GotoIfNot ? statement.dest : typemax(Int)
end
