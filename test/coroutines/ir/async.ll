; PASSES: rust-coro-cleanup
; Sizes are copied in program order, and only into the global that is named.

; CHECK: @first = constant <{ i32, i32 }> <{ i32 1, i32 128 }>
; CHECK: @twin = constant <{ i32, i32 }> <{ i32 1, i32 16 }>
; CHECK: @second = constant <{ i32, i32 }> <{ i32 2, i32 128 }>
; CHECK: @large = constant <{ i32, i32 }> <{ i32 3, i32 128 }>
@first = constant <{ i32, i32 }> <{ i32 1, i32 16 }>
@twin = constant <{ i32, i32 }> <{ i32 1, i32 16 }>
@second = constant <{ i32, i32 }> <{ i32 2, i32 32 }>
@large = constant <{ i32, i32 }> <{ i32 3, i32 128 }>
@other_name = alias <{ i32, i32 }>, ptr @large

; CHECK-LABEL: define ptr @task(
; CHECK-NEXT: ret ptr null
define ptr @task(ptr %context) {
  %id = call token @llvm.coro.id.async(i32 16, i32 16, i32 0, ptr @first)
  call void @llvm.coro.async.size.replace(ptr @first, ptr @other_name)
  call void @llvm.coro.async.size.replace(ptr @second, ptr @first)
  %resume = call ptr @llvm.coro.async.resume()
  ret ptr %resume
}

declare token @llvm.coro.id.async(i32, i32, i32, ptr)
declare void @llvm.coro.async.size.replace(ptr, ptr)
declare ptr @llvm.coro.async.resume()
