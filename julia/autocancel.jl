# Autocancel: `rust-autocancel` does the work, and julia/audit.jl decides where it may throw.

"""
    autocancel!(on) -> Bool

Make the loops and the recursion of all user and package code that is compiled from now on
cancellable, as [`@cancellable`](@ref) would. `RUSTLOWERING_AUTOCANCEL=1` switches this on when the
package loads. Code in package images is not changed. Returns the previous setting.
"""
function autocancel!(on::Bool)::Bool
    previous = autocancel_enabled()
    on ? enable!("rust-autocancel") : disable!("rust-autocancel")
    on && prepare_for_autocancel()
    return previous
end

function autocancel_enabled()::Bool
    return any(pass -> pass.name == "rust-autocancel" && pass.state === :on, passes())
end

function start_autocancel()::Nothing
    @ccall LIBRARY.rl_jl_exempt_from_autocancel(joinpath(@__DIR__, "")::Bytes)::Cvoid
    # Behind a barrier: were any of that code invalidated, every load would recompile `__init__`.
    Base.get_bool_env("RUSTLOWERING_AUTOCANCEL", false) === true && invokelatest(autocancel!, true)
    return nothing
end
