; A mark follows its barrier into the block of the slow path, and reaches no other barrier.
; PASSES: function(rust-carry-reset-sites,LateLowerGCFrame,rust-final-lower-gc)

declare ptr @julia.get_pgcstack()
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare void @julia.write_barrier(ptr addrspace(10), ...)

@global = external addrspace(10) global i64

; CHECK-LABEL: define void @same_parent
; CHECK-NOT: freeze
; CHECK: call void @ijl_gc_queue_root(ptr addrspace(10) %parent)
; CHECK-NOT: freeze
; CHECK: call void @rl_gc_queue_root_reset_safe(ptr addrspace(10) %parent){{$}}
; CHECK: call void @ijl_gc_queue_root(ptr addrspace(10) %parent)
define void @same_parent(ptr addrspace(10) %parent, ptr addrspace(10) %child) {
  %pgcstack = call ptr @julia.get_pgcstack()
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child), !julia.reset_region !0
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  ret void
}

; CHECK-LABEL: define void @constant_parent
; CHECK-NOT: freeze
; CHECK: call void @rl_gc_queue_root_reset_safe(ptr addrspace(10) @global)
define void @constant_parent(ptr addrspace(10) %child) {
  %pgcstack = call ptr @julia.get_pgcstack()
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) @global, ptr addrspace(10) %child), !julia.reset_region !0
  ret void
}

; LateLowerGC still drops a barrier from an object to itself.
; CHECK-LABEL: define void @to_itself
; CHECK-NEXT: @julia.get_pgcstack
; CHECK-NEXT: ret void
define void @to_itself(ptr addrspace(10) %parent) {
  %pgcstack = call ptr @julia.get_pgcstack()
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %parent), !julia.reset_region !0
  ret void
}

; CHECK: declare void @rl_gc_queue_root_reset_safe(ptr addrspace(10)){{$}}

!0 = !{}
