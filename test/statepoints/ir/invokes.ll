; PASSES: rust-rewrite-statepoints

declare void @poll()
declare i32 @personality(...)

; Each path relocates what it needs.
; CHECK-LABEL: @paths(
; CHECK: invoke token {{.*}} [ "gc-live"(ptr addrspace(1) %a, ptr addrspace(1) %b) ]
; CHECK: normal:
; CHECK-NEXT: %a.relocated = {{.*}}(token %0, i32 0, i32 0)
; CHECK-NEXT: ret ptr addrspace(1) %a.relocated
; CHECK: cleanup
; CHECK-NEXT: %b.relocated = {{.*}}(token %pad, i32 1, i32 1)
; CHECK-NEXT: ret ptr addrspace(1) %b.relocated
define ptr addrspace(1) @paths(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" personality ptr @personality {
entry:
  invoke void @poll() to label %normal unwind label %unwind
normal:
  ret ptr addrspace(1) %a
unwind:
  %pad = landingpad token cleanup
  ret ptr addrspace(1) %b
}

; A pad of any type will do where no pointer is live into it. A shared one is split.
; CHECK-LABEL: @shared(
; CHECK-COUNT-2: landingpad { ptr, i32 }
; CHECK: unwind:
; CHECK-NEXT: [[EXCEPTION:%[0-9]+]] = phi { ptr, i32 }
; CHECK-NEXT: resume { ptr, i32 } [[EXCEPTION]]
define ptr addrspace(1) @shared(i1 %c, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" personality ptr @personality {
entry:
  br i1 %c, label %left, label %right
left:
  invoke void @poll() to label %normal unwind label %unwind
right:
  invoke void @poll() to label %normal unwind label %unwind
normal:
  %either = phi ptr addrspace(1) [ %a, %left ], [ %b, %right ]
  ret ptr addrspace(1) %either
unwind:
  %pad = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %pad
}
