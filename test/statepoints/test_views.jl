using RustLowering: LoweringError, Relocate, statepoints

const STATEPOINT = "token (i64, i32, ptr, i32, i32, ...) @llvm.experimental.gc.statepoint.p0"
const RELOCATE = "call ptr addrspace(1) @llvm.experimental.gc.relocate.p1"

function views(body)
    return statepoints(
        """
        declare i8 @callee(i8 signext, ptr) nounwind
        declare i32 @personality(...)
        declare token @llvm.experimental.gc.statepoint.p0(i64, i32, ptr, i32, i32, ...)
        declare ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token, i32, i32)
        declare i8 @llvm.experimental.gc.result.i8(token)
        define void @f(ptr addrspace(1) %a, ptr addrspace(1) %b, ptr %0, i32 %n) personality ptr @personality {
          $body
          ret void
        }""",
    )
end

const HEADER = "i64 7, i32 4, ptr elementtype(i8 (i8, ptr)) @callee, i32 2, i32 3, i8 1, ptr nonnull %0"
const LIVE = "ptr addrspace(1) %a, ptr addrspace(1) %b"

projections(base) = """
    %r = call i8 @llvm.experimental.gc.result.i8(token %t)
    %a2 = $RELOCATE(token %t, i32 $base, i32 $base)
    %b2 = $RELOCATE(token %t, i32 $base, i32 $(base + 1))"""

const INLINE = "%t = call $STATEPOINT($HEADER, i32 1, i16 5, i32 2, i32 %n, i64 6, $LIVE)\n"
const BUNDLED = """%t = call $STATEPOINT($HEADER, i32 0, i32 0)
    [ "gc-transition"(i16 5), "deopt"(i32 %n, i64 6), "gc-live"($LIVE) ]\n"""

@testset "the $layout layout" for (layout, body) in [
        "inline" => INLINE * projections(12),
        "bundled" => BUNDLED * projections(0),
    ]
    s = only(views(body))
    @test (s.caller, s.id, s.patch_bytes, s.gc_transition, s.deopt_live_in) ==
        ("@f", 7, 4, true, true)
    @test (s.callee, s.return_type, s.result) == ("@callee", "i8", "%r")
    @test s.does_not_throw && !s.is_invoke
    @test s.call_arguments == ["i8 1", "ptr %0"]
    @test s.parameter_attributes == [["signext"], ["nonnull"]]
    @test s.transition_arguments == ["i16 5"]
    @test s.deopt_arguments == ["i32 %n", "i64 6"]
    @test s.gc_arguments == ["ptr addrspace(1) %a", "ptr addrspace(1) %b"]
    @test s.relocates == [Relocate("%a2", "%a", "%a", false), Relocate("%b2", "%a", "%b", false)]
    @test repr("text/plain", views(body)) ==
        """
        1 statepoint
          caller  id   patch  flags                        call                      result  transition  deopt          relocates
          @f      0x7  4      transition live-in nounwind  i8 @callee(i8 1, ptr %0)  %r      i16 5       i32 %n, i64 6  %a, %b in %a"""
end

const INVOKE = """
    %t = invoke $STATEPOINT(i64 0, i32 0, ptr %0, i32 0, i32 0, i32 0, i32 0) [ "gc-live"($LIVE) ]
        to label %normal unwind label %unwind
    unwind:
      %pad = landingpad token cleanup
      %late = $RELOCATE(token %pad, i32 1, i32 1)
      ret void
    normal:
      %"on\\09time" = $RELOCATE(token %t, i32 0, i32 0)
    """

@testset "an indirect invoke" begin
    s = only(views(INVOKE))
    @test s.is_invoke && !s.does_not_throw
    @test (s.callee, s.return_type, s.result) == ("%0", nothing, nothing)
    @test s.relocates ==
        [Relocate("%\"on\\09time\"", "%a", "%a", false), Relocate("%late", "%b", "%b", true)]
end

@testset "typed pointers and i32 tokens" begin
    s = only(statepoints(
        """
        declare float @g()
        declare i32 @llvm.experimental.gc.statepoint.p0f_f32f(i64, i32, float ()*, i32, i32, ...)
        define void @f(i8 addrspace(1)* %a) {
          call i32 (i64, i32, float ()*, i32, i32, ...) @llvm.experimental.gc.statepoint.p0f_f32f(i64 0, i32 0, float ()* @g, i32 0, i32 0, i32 0, i32 1, i32 -1, i8 addrspace(1)* %a)
          ret void
        }""",
    ))
    @test (s.return_type, s.deopt_arguments) == ("float", ["i32 -1"])
    @test s.gc_arguments == ["ptr addrspace(1) %a"]
end

@testset "no statepoints" begin
    @test isempty(views(""))
    @test repr("text/plain", views("$RELOCATE(token poison, i32 0, i32 0)")) == "0 statepoints"
    @test_throws LoweringError statepoints("not IR")
end

@testset "$fault" for (body, fault) in [
        replace(INLINE, "i32 2, i32 3" => "i32 99, i32 3") => "call arguments is 99, but only 9",
        replace(INLINE, "i32 2, i32 3" => "i32 -1, i32 3") =>
            "call arguments is -1, which is out of range",
        replace(INLINE, "i32 2, i32 3" => "i32 2, i32 4") => "flags 0x4 have an unknown bit",
        replace(INLINE, "i32 4, ptr" => "i32 %n, ptr") => "patch bytes must be an integer constant",
        replace(INLINE, "i32 1, i16 5" => "i64 4294967297, i16 5") =>
            "transition arguments is 4294967297",
        replace(INLINE, "i32 2, i32 %n" => "i32 5, i32 %n") => "deopt arguments is 5, but only 4",
        replace(INLINE, "(i8 (i8, ptr))" => "(i8 ())") => "takes 0 arguments, but is given 2",
        replace(INLINE, "(i8 (i8, ptr))" => "(i8)") => "not a function type",
        "call $STATEPOINT($HEADER)" => "end before the number of transition arguments",
        INLINE * "[ \"deopt\"() ]" => "\"deopt\" arguments are given twice",
        INLINE * projections(11) => "base index is 11, which names no GC argument",
        BUNDLED * projections(1) => "derived index is 2, which names no GC argument",
        BUNDLED * projections(-1) => "base index is 4294967295",
        "%t = call token %0()\n" * projections(0) => "token does not come from a statepoint",
        INVOKE * "br label %unwind\nrest:" => "does not belong to exactly one invoke",
    ]
    @test_throws Regex("malformed statepoint at call \\d of @f: .*\\Q$fault") views(body)
end
