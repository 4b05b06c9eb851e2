; PASSES: rust-rewrite-statepoints

declare void @poll()
declare void @eager() "deopt-lowering"="live-in"
declare fastcc i8 @narrow(i8, ptr addrspace(1))
declare ptr addrspace(1) @same(ptr addrspace(1) returned)

; Deopt state is relocated though nothing follows. Transition arguments are not.
; CHECK-LABEL: @bundles(
; CHECK-NEXT: @eager, i32 0, i32 3, i32 0, i32 0) [ "deopt"(i32 7, ptr addrspace(1) %a), "gc-transition"(ptr addrspace(1) %b), "gc-live"(ptr addrspace(1) %a) ]
; CHECK-NEXT: ; (%a, %a)
; CHECK-NEXT: ret void
define void @bundles(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  call void @eager() [ "gc-transition"(ptr addrspace(1) %b), "deopt"(i32 7, ptr addrspace(1) %a) ]
  ret void
}

; CHECK-LABEL: @directives(
; CHECK-NEXT: statepoint.p0(i64 -1, i32 12, {{.*}} i32 0){{$}}
; CHECK-NEXT: statepoint.p0(i64 2882400000, i32 0, {{.*}} i32 0){{$}}
define void @directives() gc "statepoint-example" {
  call void @poll() "statepoint-id"="18446744073709551615" "statepoint-num-patch-bytes"="12"
  call void @poll() "statepoint-id"="twelve" "statepoint-num-patch-bytes"="-1"
  ret void
}

; CHECK-LABEL: @attributes(
; CHECK-NEXT: tail call fastcc token {{.*}} @narrow, i32 2, i32 0, i8 signext 1, ptr addrspace(1) nonnull %a, i32 0, i32 0) #[[KEPT:[0-9]+]]
; CHECK-NEXT: %byte = call zeroext i8 @llvm.experimental.gc.result.i8
; CHECK: @same, i32 1, i32 0, ptr addrspace(1) %a.relocated,
; CHECK: attributes #[[KEPT]] = { cold }
define i8 @attributes(ptr addrspace(1) %a) gc "statepoint-example" {
  %byte = tail call fastcc zeroext i8 @narrow(i8 signext 1, ptr addrspace(1) nonnull noalias %a) cold nofree memory(read)
  call ptr addrspace(1) @same(ptr addrspace(1) returned %a)
  ret i8 %byte
}
