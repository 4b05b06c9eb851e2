; PASSES: rust-rewrite-statepoints

@fixed = addrspace(1) global i64 0
declare void @poll()
declare ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1), i64)

; CHECK-LABEL: @two_objects(
; CHECK: %either.base = select i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b
; CHECK: gc.relocate{{.*}} ; (%either.base, %either.base)
; CHECK: %either.relocated = {{.*}} ; (%either.base, %either)
define ptr addrspace(1) @two_objects(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  %either = select i1 %c, ptr addrspace(1) %inside, ptr addrspace(1) %b
  call void @poll()
  ret ptr addrspace(1) %either
}

; A cycle through a phi and a select still has one base.
; CHECK-LABEL: @one_object(
; CHECK-NOT: .base
; CHECK: ; (%a, %next)
define ptr addrspace(1) @one_object(i1 %c, ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %at = phi ptr addrspace(1) [ %a, %entry ], [ %next, %loop ]
  %further = getelementptr i8, ptr addrspace(1) %at, i64 8
  %next = select i1 %c, ptr addrspace(1) %further, ptr addrspace(1) %a
  br i1 %c, label %loop, label %done
done:
  call void @poll()
  ret ptr addrspace(1) %next
}

; A choice among bases is a base, and the collector is not shown poison.
; CHECK-LABEL: @own_base(
; CHECK: %at = phi ptr addrspace(1) [ null, %entry ], [ %next, %loop ]
; CHECK: "gc-live"(ptr addrspace(1) %next) ]
define ptr addrspace(1) @own_base(i1 %c, ptr addrspace(1) %a) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %at = phi ptr addrspace(1) [ poison, %entry ], [ %next, %loop ]
  %next = select i1 %c, ptr addrspace(1) %at, ptr addrspace(1) %a
  br i1 %c, label %loop, label %done
done:
  call void @poll()
  ret ptr addrspace(1) %next
}

; CHECK-LABEL: @never_moves(
; CHECK-NOT: gc-live
; CHECK: ret ptr addrspace(1) %inside
define ptr addrspace(1) @never_moves(i64 %i) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) @fixed, i64 %i
  call void @poll()
  ret ptr addrspace(1) %inside
}

; CHECK-LABEL: @masked(
; CHECK: ; (%a, %rounded)
define ptr addrspace(1) @masked(ptr addrspace(1) %a) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 100
  %rounded = call ptr addrspace(1) @llvm.ptrmask.p1.i64(ptr addrspace(1) %inside, i64 -64)
  call void @poll()
  ret ptr addrspace(1) %rounded
}

; CHECK-LABEL: @there_and_back(
; CHECK: ret ptr addrspace(1) %a.relocated
define ptr addrspace(1) @there_and_back(ptr addrspace(1) %a) gc "statepoint-example" {
  %raw = addrspacecast ptr addrspace(1) %a to ptr
  call void @poll()
  %back = addrspacecast ptr %raw to ptr addrspace(1)
  ret ptr addrspace(1) %back
}

; The splat reads only its second operand.
; CHECK-LABEL: @lanes(
; CHECK: %splat.base = shufflevector <2 x ptr addrspace(1)> zeroinitializer, <2 x ptr addrspace(1)> %w, <2 x i32> <i32 2, i32 2>
; CHECK: %lane.base = extractelement <2 x ptr addrspace(1)> %splat.base, i32 1
; CHECK: ; (%lane.base, %lane)
define ptr addrspace(1) @lanes(<2 x ptr addrspace(1)> %v, <2 x ptr addrspace(1)> %w) gc "statepoint-example" {
  %inside = getelementptr i8, <2 x ptr addrspace(1)> %w, i64 8
  %splat = shufflevector <2 x ptr addrspace(1)> %v, <2 x ptr addrspace(1)> %inside, <2 x i32> <i32 2, i32 2>
  %lane = extractelement <2 x ptr addrspace(1)> %splat, i32 1
  call void @poll()
  ret ptr addrspace(1) %lane
}
