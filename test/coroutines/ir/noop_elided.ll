; PASSES: rust-coro-cleanup
; Resuming or destroying the noop coroutine does nothing, and needs no frame.

; CHECK-NOT: NoopCoro
; CHECK-LABEL: define void @calls(
; CHECK-NEXT: ret void
define void @calls() {
  %frame = call ptr @llvm.coro.noop()
  %resume = call ptr @llvm.coro.subfn.addr(ptr %frame, i8 0)
  call fastcc void %resume(ptr %frame)
  call fastcc void %resume(ptr %frame)
  %slot = getelementptr ptr, ptr %frame, i64 1
  %destroy = load ptr, ptr %slot
  musttail call void %destroy()
  ret void
}

; CHECK-LABEL: define i32 @invokes(
; CHECK-NEXT: entry:
; CHECK-NEXT: invoke void @throws()
; CHECK-NOT: invoke
; CHECK: %from = phi i32 [ 2, %entry ]{{$}}
define i32 @invokes() personality ptr @personality {
entry:
  %frame = call ptr @llvm.coro.noop()
  %resume = call ptr @llvm.coro.subfn.addr(ptr %frame, i8 0)
  invoke fastcc void %resume(ptr %frame) to label %next unwind label %pad
next:
  invoke void @throws() to label %done unwind label %pad
done:
  ret i32 0
pad:
  %from = phi i32 [ 1, %entry ], [ 2, %next ]
  %exception = landingpad { ptr, i32 } cleanup
  ret i32 %from
}
; CHECK-NOT: NoopCoro

declare void @throws()
declare i32 @personality(...)
declare ptr @llvm.coro.noop()
declare ptr @llvm.coro.subfn.addr(ptr, i8)
