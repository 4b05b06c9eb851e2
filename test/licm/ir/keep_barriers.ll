; PASSES: function(loop(rust-licm<keep-barriers>))

declare void @julia.write_barrier(ptr addrspace(10), ...)

; CHECK-LABEL: @snapshot(
; CHECK: loop:
; CHECK-NEXT: @julia.write_barrier
define void @snapshot(ptr addrspace(10) %parent, ptr addrspace(10) %child) {
top:
  br label %loop
loop:
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
}
