; PASSES: rust-coro-cleanup
; The mark of a frame's end goes. No LLVM up to 22 has this intrinsic.

; CHECK-LABEL: define void @ended(
; CHECK-NEXT: call void @use(ptr %memory)
; CHECK-NEXT: ret void
define void @ended(ptr %memory) {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @use(ptr %frame)
  call void @llvm.coro.dead(ptr %frame)
  ret void
}

declare void @use(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare void @llvm.coro.dead(ptr)
