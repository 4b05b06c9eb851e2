; The passes that follow in Julia's pipeline keep an unused allocation, and the stores on both sides.
; PASSES: function(rust-carry-reset-sites,LateLowerGCFrame,rust-final-lower-gc,dse,gvn,sccp,dce,instcombine<no-verify-fixpoint>)

declare ptr @julia.get_pgcstack()
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare void @julia.write_barrier(ptr addrspace(10), ...)

; CHECK-LABEL: define ptr @stores
; CHECK: store ptr %buffer, ptr %slot
; CHECK: @rl_gc_small_alloc_reset_safe
; CHECK: %seen = load ptr, ptr %slot
; CHECK: store ptr null, ptr %slot
define ptr @stores(ptr %task, ptr %slot, ptr %buffer, ptr addrspace(10) %type) {
  %pgcstack = call ptr @julia.get_pgcstack()
  store ptr %buffer, ptr %slot
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) %type), !julia.reset_region !0
  %seen = load ptr, ptr %slot
  store ptr null, ptr %slot
  ret ptr %seen
}

!0 = !{}
