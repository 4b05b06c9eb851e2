; PASSES: rust-rewrite-statepoints

declare void @poll()
declare ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1))
declare i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1))
declare void @llvm.memmove.element.unordered.atomic.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i32)
declare i32 @llvm.experimental.deoptimize.i32(...)

; The query and the relocation share one base.
; CHECK-LABEL: @queries(
; CHECK: %either.base = select
; CHECK-NEXT: %either = select
; CHECK-NEXT: store ptr addrspace(1) %either.base, ptr %out
; CHECK-NEXT: "gc-live"(ptr addrspace(1) %either.base, ptr addrspace(1) %either) ]
; CHECK: [[FROM:%[0-9]+]] = ptrtoint ptr addrspace(1) %either.base.relocated to i64
; CHECK-NEXT: [[TO:%[0-9]+]] = ptrtoint ptr addrspace(1) %either.relocated to i64
; CHECK-NEXT: [[OFFSET:%[0-9]+]] = sub i64 [[TO]], [[FROM]]
; CHECK-NEXT: ret i64 [[OFFSET]]
define i64 @queries(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b, ptr %out) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  %either = select i1 %c, ptr addrspace(1) %inside, ptr addrspace(1) %b
  %base = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %either)
  %again = call ptr addrspace(1) @llvm.experimental.gc.get.pointer.base.p1.p1(ptr addrspace(1) %base)
  store ptr addrspace(1) %again, ptr %out
  call void @poll()
  %offset = call i64 @llvm.experimental.gc.get.pointer.offset.p1(ptr addrspace(1) %either)
  ret i64 %offset
}

; CHECK-LABEL: @copy(
; CHECK: [[TO:%[0-9]+]] = sub i64
; CHECK: [[FROM:%[0-9]+]] = sub i64
; CHECK-NEXT: @__llvm_memmove_element_unordered_atomic_safepoint_4, i32 5, i32 0, ptr addrspace(1) %a, i64 [[TO]], ptr addrspace(1) %b, i64 [[FROM]], i64 %n, i32 0, i32 0) [ "deopt"(i32 1) ]
; CHECK-NEXT: ret void
define void @copy(ptr addrspace(1) %a, ptr addrspace(1) %b, i64 %n) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  call void @llvm.memmove.element.unordered.atomic.p1.p1.i64(ptr addrspace(1) align 4 %inside, ptr addrspace(1) align 4 %b, i64 %n, i32 4) [ "deopt"(i32 1) ]
  ret void
}

; CHECK-LABEL: @leave(
; CHECK-NEXT: ptr elementtype(void (i64)) @__llvm_deoptimize, i32 1, i32 0, i64 5, i32 0, i32 0) [ "deopt"(ptr addrspace(1) %a), "gc-live"(ptr addrspace(1) %a) ]
; CHECK-NEXT: gc.relocate
; CHECK-NEXT: unreachable
define i32 @leave(ptr addrspace(1) %a) gc "statepoint-example" {
  %result = call i32 (...) @llvm.experimental.deoptimize.i32(i64 5) [ "deopt"(ptr addrspace(1) %a) ]
  ret i32 %result
}
