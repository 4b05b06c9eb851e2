; A freeze that the program wrote is no mark.
; PASSES: function(rust-carry-reset-sites,LateLowerGCFrame,rust-final-lower-gc)

declare ptr @julia.get_pgcstack()
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare void @julia.write_barrier(ptr addrspace(10), ...)

; CHECK-LABEL: define void @frozen
; CHECK: %frozen = freeze i64 %size
; CHECK: @ijl_gc_alloc_typed(ptr %{{.+}}, i64 %frozen,
; CHECK-NOT: @rl_
define void @frozen(ptr %task, i64 %size, ptr addrspace(10) %type) {
  %pgcstack = call ptr @julia.get_pgcstack()
  %frozen = freeze i64 %size
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 %frozen, ptr addrspace(10) %type)
  ret void
}
