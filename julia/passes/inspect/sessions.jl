# What the tools that look at the pipeline share (src/pipeline/observe).

const Row = Vector{String}

function decode_table(text::String)::Vector{Row}
    terminated(part, separator) = split(part, separator)[1:(end - 1)]
    return Row[terminated(row, '\x1f') for row in terminated(text, '\x1e')]
end

# Runs `work` in the session that the library has just opened. Returns its value and the findings.
function observe(@nospecialize(work), session::String)::Tuple{Any, Vector{Row}}
    local findings
    value = try
        Base.invokelatest(work)
    finally
        findings = @native rl_jl_close_session(parse(UInt64, session)::UInt64)
    end
    return value, decode_table(findings)
end

# What `jl_get_llvmf_defn` fills in.
struct EmittedFunction
    llvm_module::Ptr{Cvoid}
    llvm_function::Ptr{Cvoid}
end

# Compiles a method as `code_llvm` does. `close` takes what `open` returns, and gives the findings as text.
function compile_between(open::Function, close::C, @nospecialize(signature))::Vector{Row} where {C}
    world = Internals.get_world_counter()
    instance = Internals.instance_for(signature, world)
    source = Internals.optimised_source(instance, world)
    source isa Internals.CodeInfo || throw(LoweringError("cannot infer $instance"))
    emitted = Ref(EmittedFunction(C_NULL, C_NULL))
    # Level 2 keeps the names of values. Nothing from here to the close yields or compiles Julia.
    settings = Internals.CodegenParams(; debug_info_level = Cint(2))
    session = open()::String
    local findings
    try
        @ccall jl_get_llvmf_defn(
            emitted::Ptr{EmittedFunction},
            instance::Any,
            source::Any,
            false::Bool,
            true::Bool,
            settings::Internals.CodegenParams,
        )::Cvoid
    finally
        findings = close(session)
    end
    emitted[].llvm_function == C_NULL && throw(LoweringError("cannot compile $instance"))
    # Printing the module is the only way to free it.
    @ccall jl_dump_function_ir(
        emitted::Ptr{EmittedFunction},
        true::Bool,
        false::Bool,
        "none"::Cstring,
    )::Ref{String}
    return decode_table(findings)
end

# The function and the argument types that a call dispatches on.
function call_signature(@nospecialize(f), @nospecialize(arguments...); keywords...)::Tuple
    isempty(keywords) && return f, Internals.typesof(arguments...)
    return Internals.kwcall, Internals.typesof(values(keywords), f, arguments...)
end

# Turns the arguments of `@macro "pass" option=value f(x)` into `tool("pass", f, types; option)`.
function call_with_signature(tool::Function, arguments::Tuple)::Expr
    call = isempty(arguments) ? nothing : last(arguments)
    Meta.isexpr(call, :call) && !startswith(string(call.args[1]), '.') ||
        throw(ArgumentError("@$tool needs a function call as its last argument, such as f(x)"))
    is_option(argument) = Meta.isexpr(argument, :(=), 2)
    is_keywords(argument) = Meta.isexpr(argument, :parameters)
    leading = Base.front(arguments)
    options = (Expr(:kw, option.args...) for option in leading if is_option(option))
    signature = Expr(
        :call,
        call_signature,
        filter(is_keywords, call.args)...,
        filter(!is_keywords, call.args)...,
    )
    return esc(:($tool($(filter(!is_option, leading)...), $signature...; $(options...))))
end

plural(count::Integer, noun::String)::String = "$count $noun$(count == 1 ? "" : "s")"
