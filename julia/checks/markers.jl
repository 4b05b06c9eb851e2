# Markers: how the macros speak to the passes (src/passes/cancellation/markers.rs).
#
# A marker is an empty piece of inline assembly that returns one. The pass that takes it over makes
# it return zero, so the plain poll after it runs only where no pass has.

function marker_ir(kind::String, parameter::String = "")::Tuple{String, String}
    constraint, operand = isempty(parameter) ? ("", "") : ("r,", ", $parameter")
    ir = """
        define i32 @marker($parameter) alwaysinline {
          %result = call i32 asm sideeffect "", "=r,0,$constraint~{memory}"(i32 1$operand) "rustlowering.marker"="$kind"
          ret i32 %result
        }"""
    return (ir, "marker")
end

for (name, kind, site) in (
        (:point, "point", EXPLICIT),
        (:entry_marker, "entry", ADDED),
        (:loop_marker, "loop", ADDED),
        (:element_marker, "element", ADDED),
        (:pinned_marker, "poll", ADDED),
    )
    @eval @inline function $name()::Nothing
        Base.llvmcall($(marker_ir(kind)), Int32, Tuple{}) == 0 || plain_poll(nothing, $site)
        return nothing
    end
end

@eval @inline function point(token::CancellationToken)::Nothing
    marked = Base.llvmcall(
        $(marker_ir("point", "ptr addrspace(10) %token")),
        Int32,
        Tuple{Any},
        token,
    )
    marked == 0 || plain_poll(token, EXPLICIT)
    return nothing
end

# A shield: there is nothing to check.
point(::Nothing)::Nothing = nothing

@eval @inline function assert_own_stores()::Nothing
    Base.llvmcall($(marker_ir("asserted_function")), Int32, Tuple{})
    return nothing
end

# Returns its argument, as a function that a region may span.
@inline function asserted_callee(address::Ptr)::Ptr{Cvoid}
    marked = Base.llvmcall(
        (
            """
            define i64 @marker(i64 %address) alwaysinline {
              %result = call i64 asm sideeffect "", "=r,0"(i64 %address) "rustlowering.marker"="asserted_callee"
              ret i64 %result
            }""",
            "marker",
        ),
        UInt64,
        Tuple{UInt64},
        UInt64(address),
    )
    return Ptr{Cvoid}(marked)
end

# Checks `token`, or the task's scope if that is `nothing`.
@noinline function plain_poll(token::Union{Nothing, CancellationToken}, site::Site)::Nothing
    if LOADED[]
        key = token === nothing ? Internals.current_scope() : token
        @ccall LIBRARY.rl_jl_poll(key::Any, site::Site)::Cvoid
    else
        governing = token === nothing ? CANCEL_TOKEN[] : token
        # Behind a barrier, which keeps it out of every image.
        governing === nothing ||
            Internals.inferencebarrier(poll_without_library)(governing, token, site)
    end
    return nothing
end
