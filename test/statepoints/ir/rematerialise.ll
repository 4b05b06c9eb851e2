; PASSES: rust-rewrite-statepoints

declare void @poll()

; One copy serves both uses, and the original goes.
; CHECK-LABEL: @cheap(
; CHECK-NEXT: "gc-live"(ptr addrspace(1) %a) ]
; CHECK-NEXT: %a.relocated =
; CHECK-NEXT: %data.remat = getelementptr inbounds i8, ptr addrspace(1) %a.relocated, i64 16
; CHECK-NEXT: %element.remat = getelementptr i64, ptr addrspace(1) %data.remat, i64 %i
; CHECK-NEXT: store i64 0, ptr addrspace(1) %element.remat
; CHECK-NEXT: ret ptr addrspace(1) %element.remat
define ptr addrspace(1) @cheap(ptr addrspace(1) %a, i64 %i) gc "statepoint-example" {
  %data = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %element = getelementptr i64, ptr addrspace(1) %data, i64 %i
  call void @poll()
  store i64 0, ptr addrspace(1) %element
  ret ptr addrspace(1) %element
}

; CHECK-LABEL: @dear(
; CHECK-NOT: .remat
; CHECK: %z.relocated = {{.*}} ; (%a, %z)
; CHECK-NEXT: ret ptr addrspace(1) %z.relocated
define ptr addrspace(1) @dear(ptr addrspace(1) %a, i64 %i) gc "statepoint-example" {
  %x = getelementptr i8, ptr addrspace(1) %a, i64 %i
  %y = getelementptr i16, ptr addrspace(1) %x, i64 %i
  %z = getelementptr i32, ptr addrspace(1) %y, i64 %i
  call void @poll()
  ret ptr addrspace(1) %z
}

; The collector must be told the base of a pointer in deopt state, however cheap that pointer is.
; CHECK-LABEL: @deopt_state(
; CHECK: ; (%a, %field)
define void @deopt_state(ptr addrspace(1) %a) gc "statepoint-example" {
  %field = getelementptr i8, ptr addrspace(1) %a, i64 8
  call void @poll() [ "deopt"(ptr addrspace(1) %field) ]
  ret void
}
