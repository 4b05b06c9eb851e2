# The settings that are read when the package loads: a project's preferences, and the environment.
module Settings

using ..Library
using ..Library: PACKAGE
using ..Internals: Internals
using ..Limits: autocancel!
using ..Passes: disable!, enable!, verify!

const PREFERENCES = ("autocancel", "passes")

foreach(key -> Internals.depend_on_preference(PACKAGE, key), PREFERENCES)

# A system image keeps the preferences that it was built with.
const COMPILED_WITH = Internals.preferences(PACKAGE)

# The extension for Test uses these. Julia would only log an error of its own, and run the tests with no limit.
const TEST_TIMEOUT = "RUSTLOWERING_TEST_TIMEOUT"
const TEST_GRACE = "RUSTLOWERING_TEST_GRACE"
const DURATIONS = (TEST_TIMEOUT, TEST_GRACE)

const VARIABLES = (
    "RUSTLOWERING_AUTOCANCEL",
    "RUSTLOWERING_VERIFY",
    DURATIONS...,
    "RUSTLOWERING_POISON",
    "RUSTLOWERING_TOOLCHAIN",
)

struct Choices
    autocancel::Bool
    verify::Bool
    poisons::Bool
    passes::Vector{Pair{String, Bool}}
end

# What is seldom needed is called through `invokelatest`. That keeps it out of the image, and were any
# of it invalidated, every load would compile `__init__` again.
function current()::Choices
    for name in keys(ENV)
        startswith(name, "RUSTL") || startswith(name, "RUST_LOW") || continue
        any(==(name), VARIABLES) || invokelatest(check_spelling, name)
        any(==(name), DURATIONS) && invokelatest(seconds_in, name, Inf)
    end
    table = Internals.is_in_system_image(PACKAGE) ? COMPILED_WITH : Internals.preferences(PACKAGE)
    preferred = isempty(table) ?
        Choices(false, false, false, []) :
        invokelatest(choices_in, table)::Choices
    return Choices(
        switch_in("RUSTLOWERING_AUTOCANCEL", preferred.autocancel),
        switch_in("RUSTLOWERING_VERIFY", false),
        switch_in("RUSTLOWERING_POISON", false),
        preferred.passes,
    )
end

function apply(choices::Choices)::Nothing
    choices.verify && verify!(true)
    isempty(choices.passes) || invokelatest(switch_passes, choices.passes)
    (choices.autocancel || AUTOCANCEL[]) && invokelatest(autocancel!, true)
    return nothing
end

function switch_in(variable::String, default::Bool)::Bool
    value = Base.get_bool_env(variable, default)
    return value isa Bool ? value : invokelatest(reject_variable, variable)::Bool
end

function seconds_in(setting::String, default::Float64)::Float64
    text = strip(get(ENV, setting, ""))
    seconds = isempty(text) ? default : tryparse(Float64, text)
    seconds !== nothing && seconds > 0 && return seconds
    return throw(ArgumentError("$setting must be a positive number of seconds, not $(repr(text))"))
end

function reject_variable(name::String)::Union{}
    throw(ArgumentError("$name is $(repr(ENV[name])), but must be 1, true, yes, 0, false or no"))
end

# Other programs may have variables with our prefix, so only a near miss is an error.
function check_spelling(name::String)::Nothing
    for known in VARIABLES
        edit_distance(codeunits(name), codeunits(known)) <= 2 &&
            throw(ArgumentError("RustLowering has no variable $name. Did you mean $known?"))
    end
    return nothing
end

function edit_distance(a::AbstractVector{UInt8}, b::AbstractVector{UInt8})::Int
    row = collect(0:length(b))
    for i in eachindex(a)
        diagonal, row[1] = row[1], i
        for j in eachindex(b)
            best = min(row[j] + 1, row[j + 1] + 1, diagonal + (a[i] != b[j]))
            diagonal, row[j + 1] = row[j + 1], best
        end
    end
    return row[end]
end

reject(problem::String)::Union{} = throw(ArgumentError(
    "in the preferences of RustLowering, $problem",
))

# Preferences.jl writes this key to hide the settings of other projects, which Julia has done by now.
const CLEAR = "__clear__"

function choices_in(table::Dict{String, Any})::Choices
    for key in keys(table)
        key in PREFERENCES ||
            key == CLEAR ||
            reject("there is no setting '$key'; the choices are $(join(PREFERENCES, ", "))")
    end
    passes = get(table, "passes", Dict{String, Any}())
    passes isa Dict{String, Any} ||
        reject("passes is $(repr(passes)), but must be a table such as {rust-licm = false}")
    haskey(passes, "rust-autocancel") && reject("passes.rust-autocancel is set by autocancel")
    return Choices(
        as_switch("autocancel", get(table, "autocancel", false)),
        false,
        false,
        [name => as_switch("passes.$name", value) for (name, value) in passes if name != CLEAR],
    )
end

function as_switch(key::String, @nospecialize(value))::Bool
    return value isa Bool ? value : reject("$key is $(repr(value)), but must be true or false")
end

function switch_passes(passes::Vector{Pair{String, Bool}})::Nothing
    for (name, is_on) in passes
        try
            is_on ? enable!(name) : disable!(name)
        catch error
            error isa LoweringError ? reject(error.msg) : rethrow()
        end
    end
    return nothing
end

if !isempty(COMPILED_WITH)
    precompile(choices_in, (Dict{String, Any},))
    precompile(switch_passes, (Vector{Pair{String, Bool}},))
end

end
