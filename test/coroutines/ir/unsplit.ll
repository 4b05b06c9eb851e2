; PASSES: rust-coro-cleanup
; Suspension points go only from a coroutine that is both private and unsplit.

; CHECK-LABEL: define private void @abandoned(
; CHECK-NEXT: call void @use(i1 poison)
; CHECK-NEXT: call void @use(i1 poison)
; CHECK-NEXT: call void @use(i1 undef)
; CHECK-NEXT: ret void
define private void @abandoned(ptr %buffer) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon.once(i32 8, i32 8, ptr %buffer, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr null)
  %unwinds = call i1 (...) @llvm.coro.suspend.retcon.i1()
  call void @use(i1 %unwinds)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  call void @use(i1 %in_ramp)
  %in_resume = call i1 @llvm.coro.end(ptr %frame, i1 false, token none)
  call void @use(i1 %in_resume)
  ret void
}

; CHECK-LABEL: define void @public(
; CHECK-NEXT: @llvm.coro.suspend.retcon.i1()
; CHECK-NEXT: @llvm.coro.is_in_ramp()
; CHECK-NEXT: ret void
define void @public(ptr %buffer) presplitcoroutine {
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %buffer, ptr null, ptr null, ptr null)
  %unwinds = call i1 (...) @llvm.coro.suspend.retcon.i1()
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  ret void
}

; CHECK-LABEL: define internal i1 @already_split(
; CHECK-NEXT: @llvm.coro.is_in_ramp()
define internal i1 @already_split() {
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  ret i1 %in_ramp
}

declare void @use(i1)
declare token @llvm.coro.id.retcon(i32, i32, ptr, ptr, ptr, ptr)
declare token @llvm.coro.id.retcon.once(i32, i32, ptr, ptr, ptr, ptr)
declare ptr @llvm.coro.begin(token, ptr)
declare i1 @llvm.coro.suspend.retcon.i1(...)
declare i1 @llvm.coro.is_in_ramp()
declare i1 @llvm.coro.end(ptr, i1, token)
