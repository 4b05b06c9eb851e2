; The mark may also sit on the calls that LateLowerGC makes.
; PASSES: function(rust-final-lower-gc)

declare ptr @julia.get_pgcstack()
declare ptr addrspace(10) @julia.gc_alloc_bytes(ptr, i64, i64)
declare void @julia.queue_gc_root(ptr addrspace(10))

; CHECK-LABEL: define void @marked
; CHECK: %object = {{.*}} @rl_gc_small_alloc_reset_safe(ptr %thread, i32 {{[0-9]+}}, i32 16, i64 64){{$}}
; CHECK-NEXT: call void @rl_gc_queue_root_reset_safe(ptr addrspace(10) %object){{$}}
define void @marked(ptr %thread) {
  %pgcstack = call ptr @julia.get_pgcstack()
  %object = call ptr addrspace(10) @julia.gc_alloc_bytes(ptr %thread, i64 8, i64 64), !julia.reset_region !0
  call void @julia.queue_gc_root(ptr addrspace(10) %object) memory(argmem: read), !julia.reset_region !0
  ret void
}

!0 = !{}
