; Each kind of allocation goes to our entry point if it is marked, and only then.
; PASSES: function(rust-carry-reset-sites,LateLowerGCFrame,rust-final-lower-gc)

declare ptr @julia.get_pgcstack()
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare void @julia.write_barrier(ptr addrspace(10), ...)

; CHECK-LABEL: define void @allocations
; CHECK-NOT: freeze
; CHECK: %small = call noalias nonnull align 8 dereferenceable(16) ptr addrspace(10) @rl_gc_small_alloc_reset_safe(ptr %{{.+}}, i32 {{[0-9]+}}, i32 32, i64 %{{[0-9]+}}){{$}}
; CHECK: %plain = {{.*}} @ijl_gc_small_alloc(
; CHECK-NOT: freeze
; CHECK: %big = {{.*}} dereferenceable(4096) {{.*}} @rl_gc_big_alloc_reset_safe(ptr %{{.+}}, i64 4104, i64 %{{[0-9]+}}){{$}}
; CHECK: %plain.big = {{.*}} @ijl_gc_big_alloc(
; CHECK-NOT: freeze
; CHECK: %typed = {{.*}} @rl_gc_alloc_typed_reset_safe(ptr %{{.+}}, i64 %size, i64 %{{[0-9]+}}){{$}}
; CHECK: %plain.typed = {{.*}} @ijl_gc_alloc_typed(ptr %{{.+}}, i64 %size,
; CHECK-NOT: julia.reset_region
define void @allocations(ptr %task, i64 %size, ptr addrspace(10) %type) {
  %pgcstack = call ptr @julia.get_pgcstack()
  %small = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 16, ptr addrspace(10) %type), !julia.reset_region !0
  %plain = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 16, ptr addrspace(10) %type)
  %big = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 4096, ptr addrspace(10) %type), !julia.reset_region !0
  %plain.big = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 4096, ptr addrspace(10) %type)
  %typed = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 %size, ptr addrspace(10) %type), !julia.reset_region !0
  %plain.typed = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 %size, ptr addrspace(10) %type)
  ret void
}

; Nothing is promised about the entry points' effects.
; CHECK-DAG: declare noalias nonnull ptr addrspace(10) @rl_gc_small_alloc_reset_safe(ptr, i32, i32, i64){{$}}
; CHECK-DAG: declare noalias nonnull ptr addrspace(10) @rl_gc_big_alloc_reset_safe(ptr, i64, i64){{$}}
; CHECK-DAG: declare noalias nonnull ptr addrspace(10) @rl_gc_alloc_typed_reset_safe(ptr, i64, i64){{$}}

!0 = !{}
