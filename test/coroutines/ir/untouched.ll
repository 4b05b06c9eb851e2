; PASSES: rust-coro-cleanup
; With none of the intrinsics that the pass is there for, even an abandoned coroutine stays.

; CHECK-LABEL: define private i1 @abandoned(
; CHECK-NEXT: @llvm.coro.is_in_ramp()
; CHECK-NEXT: br label %next
define private i1 @abandoned() presplitcoroutine {
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br label %next
next:
  ret i1 %in_ramp
}

declare i1 @llvm.coro.is_in_ramp()
