; PASSES: rust-rewrite-statepoints
; PASSES: rust-rewrite-statepoints,rust-rewrite-statepoints

declare void @poll()
declare ptr addrspace(1) @make(ptr addrspace(1))

; Only what is used afterwards is relocated: no argument, no constant and no other address space.
; CHECK-LABEL: @straight(
; CHECK-NEXT: %1 = call token {{.*}} @make, i32 1, i32 0, ptr addrspace(1) %passed, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %kept) ]
; CHECK-NEXT: %made = call ptr addrspace(1) @llvm.experimental.gc.result.p1(token %1)
; CHECK-NEXT: %kept.relocated = call coldcc ptr addrspace(1) @llvm.experimental.gc.relocate.p1(token %1, i32 0, i32 0)
; CHECK-NEXT: store ptr addrspace(1) %kept.relocated, ptr %raw
; CHECK-NEXT: @poll, i32 0, i32 0, i32 0, i32 0) [ "gc-live"(ptr addrspace(1) %made) ]
; CHECK-NEXT: %made.relocated =
; CHECK-NEXT: ret ptr addrspace(1) %made.relocated
define ptr addrspace(1) @straight(ptr addrspace(1) %passed, ptr addrspace(1) %kept, ptr %raw) gc "statepoint-example" {
  %made = call ptr addrspace(1) @make(ptr addrspace(1) %passed)
  store ptr addrspace(1) %kept, ptr %raw
  call void @poll()
  ret ptr addrspace(1) %made
}

; The first loop has no safepoint and gets no phi.
; CHECK-LABEL: @loops(
; CHECK: quiet:
; CHECK-NEXT: br i1
; CHECK: polling:
; CHECK-NEXT: [[P:%[0-9]+]] = phi ptr addrspace(1) {{.*}}%p.relocated, %polling
; CHECK-NEXT: "gc-live"(ptr addrspace(1) [[P]])
; CHECK: done:
; CHECK-NEXT: ret ptr addrspace(1) %p.relocated
define ptr addrspace(1) @loops(ptr addrspace(1) %p, i1 %again) gc "coreclr" {
entry:
  br label %quiet
quiet:
  br i1 %again, label %quiet, label %polling
polling:
  call void @poll()
  br i1 %again, label %polling, label %done
done:
  ret ptr addrspace(1) %p
}

; CHECK-LABEL: @unreachable_code(
; CHECK-NEXT: ret void
; CHECK-NEXT: }
define void @unreachable_code() gc "statepoint-example" {
  ret void
dead:
  %self = getelementptr i8, ptr addrspace(1) %self, i64 1
  call void @poll()
  br label %dead
}
