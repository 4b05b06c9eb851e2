# The switch for autocancel. julia/transform does the work.

"""
    autocancel!(on) -> Bool

Make every loop and recursion that is written in Julia stop when [`CANCEL_TOKEN`](@ref) is cancelled:
yours, a package's and Base's, compiled already or not. Code gets its checks when it is first called
under a token, so that call compiles it again. `false` undoes this for new calls.

`RUSTLOWERING_AUTOCANCEL=1` switches it on when the package loads. It has no effect while a package is
being precompiled. Returns the previous setting.
"""
function autocancel!(on::Bool)::Bool
    require_library()
    Base.generating_output(true) && return false
    previous = AUTOCANCEL[]
    @native rl_jl_set_enabled("rust-autocancel"::Bytes, on::Bool)
    if on
        Transform.raise_level(Transform.CHECKED)
        previous ||
            Base.generating_output() ||
            Tokens.note_switch(@lock(OPEN_LIMITS_LOCK, copy(OPEN_LIMITS)))
        AUTOCANCEL[] = true
        hook_repl()
    else
        AUTOCANCEL[] = false
        Transform.lower_level()
    end
    return previous
end
