# Switching the transform on and off.

const SWITCH_LOCK = ReentrantLock()

# A package whose images hold `@cancellable` code has a constant of this name.
const HAS_CHECKS = Symbol("#RustLowering.has_checks")

function initialise()::Nothing
    STATE.world = get_world_counter()
    @ccall LIBRARY.rl_jl_set_first_world(STATE.world::UInt)::Cvoid
    Internals.on_package_load(after_package_load)
    # A system image keeps the rewrites of the process that wrote it, and may hold such packages.
    if Base.generating_output(true)
        @atomic STATE.level = UNTOUCHED
        AUTOCANCEL[] = false
    elseif level() != UNTOUCHED
        install()
        @atomic STATE.is_behind = true
    elseif Internals.is_in_system_image(parentmodule(Transform))
        any(has_checks, Internals.loaded_packages()) && raise_level(DIVERTED)
    end
    return nothing
end

has_checks(package::Module)::Bool = invokelatest(isdefinedglobal, package, HAS_CHECKS)::Bool

function after_package_load(package::Internals.PkgId)::Nothing
    Base.generating_output() && level() == UNTOUCHED && return nothing
    if level() == UNTOUCHED
        has_checks(Internals.root_module(package)) && raise_level(DIVERTED)
    else
        # A scan takes longer than loading a small package, so it waits until there is a token.
        @atomic STATE.is_behind = true
        ((@atomic STATE.is_always_needed) || HAS_BARE_SOURCE[] || has_open_limit()) && catch_up()
    end
    return nothing
end

# A source that is no limit may govern code at any time from then on.
const HAS_BARE_SOURCE = Threads.Atomic{Bool}(false)

# julia/limits answers this.
function has_open_limit end

function Tokens.before_new_source(is_limit::Bool)::Nothing
    is_limit || HAS_BARE_SOURCE[] || (HAS_BARE_SOURCE[] = true)
    return catch_up()
end

@inline function catch_up()::Nothing
    (@atomic STATE.is_behind) && !holds_state() && in_own_world(scan_now)
    return nothing
end

scan_now()::Nothing = with_state(scan!)

in_own_world(f::Function, arguments...) = protected(
    () -> Internals.invoke_in_world(STATE.world, f, arguments...),
)

# For code with checks of `@cancellable`, which is being defined in `home`.
function note_checks(home::Module)::Nothing
    Base.generating_output() || return raise_level(DIVERTED)
    package = Internals.moduleroot(home)
    has_checks(package) || Core.eval(package, Expr(:const, Expr(:(=), HAS_CHECKS, true)))
    return nothing
end

@inline function raise_level(wanted::Level)::Nothing
    level() < wanted && LOADED[] && in_own_world(change_level, wanted)
    return nothing
end

lower_level()::Nothing = level() == CHECKED ? in_own_world(change_level, DIVERTED) : nothing

function change_level(wanted::Level)::Nothing
    @lock SWITCH_LOCK begin
        before = level()
        before == UNTOUCHED && install()
        before == wanted ||
            with_state() do
                before == CHECKED ? remove_checks!() : undo_rewrites!()
                @atomic STATE.level = wanted
                empty!(STATE.current)
                apply_diverts!()
                scan!()
            end
    end
    return nothing
end

function install()::Nothing
    callback = @cfunction(withdraw, Bool, (Ref{CodeInstance}, Bool))
    @ccall LIBRARY.rl_jl_set_withdraw(callback::Ptr{Cvoid})::Cvoid
    Internals.replace_inference_entry(on_inference, STATE.world)
    Base.generating_output() && atexit(prepare_image)
    return nothing
end

function apply_diverts!()::Nothing
    for (method, divert) in DIVERTS
        haskey(STATE.diverted, method) && continue
        # Checks are added to the diverted source, at the next survey.
        rewrite = pop!(STATE.rewrites, method, nothing)
        original = rewrite === nothing ? nothing : rewrite.original
        original === nothing || Internals.store_source!(method, original)
        divert!(method, divert)
    end
    return nothing
end

# For a package extension, which has diverts of its own. The code of `repairs` gets checks.
function add_diverts(diverts::IdDict{Method, Divert}, repairs::Module...)::Nothing
    with_state() do
        merge!(DIVERTS, diverts)
        union!(REPAIR_MODULES, repairs)
        empty!(ORIGINS)
        empty!(ROLES)
        level() == UNTOUCHED && return
        apply_diverts!()
        @atomic STATE.is_behind = true
    end
    return nothing
end

function remove_checks!()::Nothing
    undo_rewrites!()
    withdraw_stand_ins!()
    for (code, reaches_check) in STATE.current
        reaches_check && retire!(code)
    end
    return nothing
end

function need_checks_everywhere(is_needed::Bool)::Nothing
    @atomic STATE.is_always_needed = is_needed
    @ccall LIBRARY.rl_jl_set_always_needed(is_needed::Bool)::Cvoid
    return catch_up()
end
