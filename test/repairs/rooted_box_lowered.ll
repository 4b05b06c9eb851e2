; JuliaLang/julia 62524, as LateLowerGC leaves it. The box is in a root while the second allocation
; may collect, and the program never reads its field.

declare ptr @julia.get_pgcstack()
declare ptr @julia.new_gc_frame(i32)
declare void @julia.push_gc_frame(ptr, i32)
declare ptr @julia.get_gc_frame_slot(ptr, i32)
declare void @julia.pop_gc_frame(ptr)
declare noalias nonnull ptr addrspace(10) @julia.gc_alloc_bytes(ptr, i64, i64)

define ptr addrspace(10) @rooted(ptr %thread, ptr addrspace(10) %first) {
  %frame = call ptr @julia.new_gc_frame(i32 1)
  %stack = call ptr @julia.get_pgcstack()
  call void @julia.push_gc_frame(ptr %frame, i32 1)
  %box = call noalias ptr addrspace(10) @julia.gc_alloc_bytes(ptr %thread, i64 8, i64 64)
  store ptr addrspace(10) %first, ptr addrspace(10) %box, align 8
  %root = call ptr @julia.get_gc_frame_slot(ptr %frame, i32 0)
  store ptr addrspace(10) %box, ptr %root, align 8
  %other = call noalias ptr addrspace(10) @julia.gc_alloc_bytes(ptr %thread, i64 24, i64 64)
  store ptr addrspace(10) %other, ptr addrspace(10) %box, align 8
  call void @julia.pop_gc_frame(ptr %frame)
  ret ptr addrspace(10) %box
}
