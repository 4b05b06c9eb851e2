; PASSES: rust-coro-cleanup
; In unreachable code a frame can be its own memory. LLVM 22's pass never ends on this.

; CHECK-LABEL: define void @own_frame_in_dead_code(
; CHECK-NEXT: ret void
; CHECK-NEXT: }
define void @own_frame_in_dead_code() {
  ret void
dead:
  %frame = call ptr @llvm.coro.begin(token none, ptr %frame)
  br label %dead
}

declare ptr @llvm.coro.begin(token, ptr)
