; PASSES: rust-rewrite-statepoints
; CHECK-NOT: gc.statepoint
; CHECK: define {{.*}} @leaves(
; CHECK-NOT: gc.statepoint

target triple = "x86_64-unknown-linux-gnu"

declare void @poll()
declare void @leaf() "gc-leaf-function"
declare double @cos(double)
declare void @llvm.memset.p1.i64(ptr addrspace(1), i8, i64, i1)
declare void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1), ptr addrspace(1), i64, i32)

define ptr addrspace(1) @leaves(ptr addrspace(1) %p) gc "statepoint-example" {
  call void @leaf()
  call void @poll() "gc-leaf-function"
  call double @cos(double 1.0)
  call void asm sideeffect "nop", ""()
  call void @llvm.memset.p1.i64(ptr addrspace(1) %p, i8 0, i64 8, i1 false)
  call void @llvm.memcpy.element.unordered.atomic.p1.p1.i64(ptr addrspace(1) align 8 %p, ptr addrspace(1) align 8 %p, i64 8, i32 8) "gc-leaf-function"
  ret ptr addrspace(1) %p
}

define ptr addrspace(1) @no_collector(ptr addrspace(1) %p) {
  call void @poll()
  ret ptr addrspace(1) %p
}

define ptr addrspace(1) @another_collector(ptr addrspace(1) %p) gc "shadow-stack" {
  call void @poll()
  ret ptr addrspace(1) %p
}
