; Which calls and stores stay in a region.
; PASSES: rust-reset-safety

declare i32 @julia.cancellation_point()
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare void @julia.write_barrier(ptr addrspace(10), ...)
declare void @elsewhere()
declare void @ijl_throw() noreturn

define void @ping(i1 %c) {
  br i1 %c, label %again, label %fail
again:
  call void @pong(i1 %c)
  ret void
fail:
  call void @ijl_throw()
  unreachable
}

define void @pong(i1 %c) {
  call void @ping(i1 %c)
  ret void
}

define void @writes(ptr %p) {
  store i64 0, ptr %p
  ret void
}

define void @calls_writer(ptr %p) {
  call void @writes(ptr %p)
  ret void
}

define weak void @replaceable() {
  ret void
}

define void @returns_through(ptr sret(i64) %result) {
  store i64 1, ptr %result
  ret void
}

; CHECK-LABEL: @calls(
; CHECK: call void @ping(i1 true) {{.*}}!julia.reset_safe
; CHECK: call void @returns_through(ptr sret(i64) %local) {{.*}}!julia.reset_safe
; CHECK-NEXT: call void @returns_through(ptr sret(i64) %p){{$}}
; CHECK-NEXT: call void @calls_writer(ptr %p){{$}}
; CHECK-NEXT: call void @replaceable(){{$}}
; CHECK-NEXT: call void @elsewhere(){{$}}
; CHECK-NEXT: call void %p(){{$}}
define void @calls(ptr %p) {
  %local = alloca i64
  call i32 @julia.cancellation_point()
  call void @ping(i1 true)
  call void @returns_through(ptr sret(i64) %local)
  call void @returns_through(ptr sret(i64) %p)
  call void @calls_writer(ptr %p)
  call void @replaceable()
  call void @elsewhere()
  call void %p()
  ret void
}

; CHECK-LABEL: @stores(
; CHECK: store i64 1, ptr addrspace(10) %before, align {{.}}{{$}}
; CHECK: store i64 2, ptr %local, align {{.}}, !julia.reset_safe
; CHECK: store volatile i64 3, ptr %local, align {{.}}{{$}}
; CHECK: store i64 4, ptr addrspace(10) %parent, align {{.}}, !julia.reset_safe
; CHECK: @julia.write_barrier
; CHECK-NEXT: store ptr addrspace(10) %child, ptr addrspace(10) %parent, align {{.}}, !julia.reset_safe
define void @stores(ptr %task) {
  %local = alloca i64
  %before = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) null)
  call i32 @julia.cancellation_point()
  store i64 1, ptr addrspace(10) %before
  store i64 2, ptr %local
  store volatile i64 3, ptr %local
  %parent = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) null)
  store i64 4, ptr addrspace(10) %parent
  %child = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) null)
  store ptr addrspace(10) %child, ptr addrspace(10) %parent
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  ret void
}

; A reset between this store and its barrier would leave an old object with an unseen young child.
; CHECK-LABEL: @distant_barrier(
; CHECK: store ptr addrspace(10) %child, ptr addrspace(10) %parent, align {{.}}{{$}}
define void @distant_barrier(ptr %task) {
  call i32 @julia.cancellation_point()
  %parent = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) null)
  %child = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) null)
  store ptr addrspace(10) %child, ptr addrspace(10) %parent
  br label %later
later:
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  ret void
}

; The caller's root would hold an object whose field is not yet written.
; CHECK-LABEL: @roots_too_early(
; CHECK-NOT: julia.reset_safe
; CHECK: ret void
define void @roots_too_early(ptr noalias nocapture %roots, ptr %task) {
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) null)
  store ptr addrspace(10) %object, ptr %roots
  store ptr addrspace(10) null, ptr addrspace(10) %object
  ret void
}

; In an image for several processors, a call through a slot is as safe as the worst version.
@pure.reloc_slot = hidden global ptr null
@mixed.reloc_slot = hidden global ptr null
@partial.reloc_slot = hidden global ptr null

define void @pure(ptr %p) "julia.mv.clones"="4" {
  ret void
}

define void @pure.2(ptr %p) "julia.mv.clone"="2" {
  ret void
}

define void @mixed(ptr %p) "julia.mv.clones"="2" {
  ret void
}

define void @mixed.1(ptr %p) "julia.mv.clone"="1" {
  store i64 0, ptr %p
  ret void
}

define void @partial(ptr %p) "julia.mv.clones"="2" {
  ret void
}

; CHECK-LABEL: @calls_versions(
; CHECK: call void %pure(ptr %p) {{.*}}!julia.reset_safe
; CHECK-NEXT: call void %mixed(ptr %p){{$}}
; CHECK-NEXT: call void %partial(ptr %p){{$}}
define void @calls_versions(ptr %p) {
  %pure = load ptr, ptr @pure.reloc_slot
  %mixed = load ptr, ptr @mixed.reloc_slot
  %partial = load ptr, ptr @partial.reloc_slot
  call i32 @julia.cancellation_point()
  call void %pure(ptr %p)
  call void %mixed(ptr %p)
  call void %partial(ptr %p)
  ret void
}
