; PASSES: rust-rewrite-statepoints

declare void @poll()
declare void @keep(ptr addrspace(1), <2 x ptr addrspace(1)>) "gc-leaf-function"

; CHECK-LABEL: @lanes(
; CHECK: shufflevector {{.*}} <i32 1, i32 1, i32 0, i32 1>
define <4 x ptr addrspace(1)> @lanes(<2 x ptr addrspace(1)> %v) gc "statepoint-example" {
  %w = shufflevector <2 x ptr addrspace(1)> %v, <2 x ptr addrspace(1)> poison, <4 x i32> <i32 poison, i32 1, i32 0, i32 poison>
  call void @poll()
  ret <4 x ptr addrspace(1)> %w
}

; This has no safepoint, but its caller and its callee may.
; CHECK-LABEL: @passed_on(
; CHECK: @keep(ptr addrspace(1) null, <2 x ptr addrspace(1)> zeroinitializer)
; CHECK: ret { ptr addrspace(1), i8 } { ptr addrspace(1) null, i8 1 }
define { ptr addrspace(1), i8 } @passed_on() gc "statepoint-example" {
  call void @keep(ptr addrspace(1) undef, <2 x ptr addrspace(1)> <ptr addrspace(1) null, ptr addrspace(1) poison>)
  ret { ptr addrspace(1), i8 } { ptr addrspace(1) poison, i8 1 }
}
