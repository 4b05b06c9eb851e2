# The statepoints of a module, as Julia values and as a table.

"""
    Relocate

A `gc.relocate`: its `name`, the `base` and the `derived` pointer as they are before the statepoint,
and whether it is `on_unwind_path` of an invoke.
"""
struct Relocate
    name::String
    base::String
    derived::String
    on_unwind_path::Bool
end

"""
    Statepoint

A `gc.statepoint`. Values are IR text: a name such as `"@f"`, or in the four lists of arguments a
typed operand such as `"i32 7"`.

- `caller`, `callee`, `id`, `patch_bytes`, and the flags `gc_transition` and `deopt_live_in`
- `return_type`, which is `nothing` if the IR does not record it, and `result`, the name of the
  `gc.result` or `nothing`
- `is_invoke` and `does_not_throw`
- `call_arguments`, `transition_arguments`, `deopt_arguments` and `gc_arguments`
- `parameter_attributes`: for each call argument, its attributes at the call and on the callee
- `relocates`: each [`Relocate`](@ref) on the normal path, then those on the unwind path
"""
struct Statepoint
    caller::String
    id::UInt64
    patch_bytes::UInt32
    gc_transition::Bool
    deopt_live_in::Bool
    callee::String
    return_type::Union{Nothing, String}
    is_invoke::Bool
    does_not_throw::Bool
    result::Union{Nothing, String}
    call_arguments::Vector{String}
    transition_arguments::Vector{String}
    deopt_arguments::Vector{String}
    gc_arguments::Vector{String}
    parameter_attributes::Vector{Vector{String}}
    relocates::Vector{Relocate}
end

"A vector of [`Statepoint`](@ref)s that shows as a table."
struct StatepointTable <: AbstractVector{Statepoint}
    rows::Vector{Statepoint}
end

Base.size(table::StatepointTable)::Tuple{Int} = size(table.rows)
Base.getindex(table::StatepointTable, index::Int)::Statepoint = table.rows[index]

"""
    statepoints(ir) -> AbstractVector{Statepoint}

The statepoints in IR text, in order. Both the inline argument layout and operand bundles are read,
and the module need not verify. Throws a [`LoweringError`](@ref) that names the fault if a
statepoint, a `gc.relocate` or a `gc.result` is malformed.

```julia
RustLowering.statepoints(RustLowering.opt(ir, "rust-rewrite-statepoints"))
```
"""
function statepoints(ir::AbstractString)::StatepointTable
    rows = Statepoint[]
    for line in eachsplit(@native(rl_jl_statepoints(ir::Bytes)), '\n'; keepempty = false)
        fields = String.(split(line, '\t'))
        key = popfirst!(fields)
        key == "statepoint" ?
            push!(rows, bare_statepoint(fields)) :
            add_line!(rows[end], key, fields)
    end
    return StatepointTable(rows)
end

# The lines are those of `list_statepoints` in src/pipeline/inspect.rs.
function bare_statepoint(fields::Vector{String})::Statepoint
    caller, id, patch_bytes, transition, live_in, callee, type, invoke, nounwind, result = fields
    optional(text) = isempty(text) ? nothing : text
    return Statepoint(
        caller,
        parse(UInt64, id),
        parse(UInt32, patch_bytes),
        parse(Bool, transition),
        parse(Bool, live_in),
        callee,
        optional(type),
        parse(Bool, invoke),
        parse(Bool, nounwind),
        optional(result),
        String[],
        String[],
        String[],
        String[],
        Vector{String}[],
        Relocate[],
    )
end

function add_line!(row::Statepoint, key::String, fields::Vector{String})::Nothing
    if key == "relocate"
        push!(row.relocates, Relocate(fields[1], fields[2], fields[3], parse(Bool, fields[4])))
    elseif key == "attributes"
        push!(row.parameter_attributes, fields)
    else
        append!(getfield(row, Symbol(key, "_arguments"))::Vector{String}, fields)
    end
    return nothing
end

function table_cells(row::Statepoint)::Vector{String}
    flags = ["transition", "live-in", "invoke", "nounwind"]
    is_set = [row.gc_transition, row.deopt_live_in, row.is_invoke, row.does_not_throw]
    relocates = map(row.relocates) do (; base, derived, on_unwind_path)
        string(derived, base == derived ? "" : " in $base", on_unwind_path ? " (unwind)" : "")
    end
    return [
        row.caller,
        "0x" * string(row.id; base = 16),
        string(row.patch_bytes),
        join(flags[is_set], " "),
        "$(something(row.return_type, "?")) $(row.callee)($(join(row.call_arguments, ", ")))",
        something(row.result, ""),
        join(row.transition_arguments, ", "),
        join(row.deopt_arguments, ", "),
        join(relocates, ", "),
    ]
end

function Base.show(io::IO, ::MIME"text/plain", table::StatepointTable)::Nothing
    print(io, length(table), length(table) == 1 ? " statepoint" : " statepoints")
    height = get(io, :limit, false) ? max(displaysize(io)[1] - 6, 1) : length(table)
    header = split("caller id patch flags call result transition deopt relocates")
    lines = [[String.(header)]; table_cells.(first(table.rows, height))]
    # A column that is empty in every row is left out.
    columns = filter(
        column -> any(cells -> !isempty(cells[column]), lines[2:end]),
        eachindex(header),
    )
    isempty(columns) && return nothing
    widths = [maximum(cells -> textwidth(cells[column]), lines) for column in columns]
    for cells in lines
        print(io, "\n  ", rstrip(join(rpad.(cells[columns], widths), "  ")))
    end
    length(table) > height && print(io, "\n  and ", length(table) - height, " more")
    return nothing
end
