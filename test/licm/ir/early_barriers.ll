; No allocation may come between a hoisted barrier and the stores that it is for. Rotating both loops
; copies the barrier in front of the outer one, which is where that loop's allocation would go.
; PASSES: function(loop(rust-licm,loop-rotate),sroa,instsimplify,dce,loop(rust-licm))

@type = external addrspace(10) global i8

declare void @julia.write_barrier(ptr addrspace(10), ...) inaccessiblememonly nounwind
declare noalias nonnull ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare void @work()

; The object seems to escape until `%slot` is gone, so it is still in the loop when that is rotated.
; CHECK-LABEL: @rotated(
; CHECK-NOT: @julia.gc_alloc_obj
; CHECK: @julia.write_barrier
; CHECK-NOT: @julia.gc_alloc_obj
; CHECK: store ptr addrspace(10) %child
; CHECK: @julia.gc_alloc_obj
define void @rotated(ptr %task, ptr addrspace(10) nonnull %parent, ptr addrspace(10) nonnull %child, i64 %n) {
top:
  %slot = alloca ptr addrspace(10)
  br label %outer
outer:
  %i = phi i64 [ 0, %top ], [ %i.next, %latch ]
  br label %inner
inner:
  %j = phi i64 [ %i, %outer ], [ %j.next, %step ]
  %done = icmp eq i64 %j, %n
  br i1 %done, label %exit, label %store
store:
  store ptr addrspace(10) %child, ptr addrspace(10) %parent
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  %again = icmp ult i64 %j, 100
  br i1 %again, label %step, label %latch
step:
  %j.next = mul i64 %j, %j
  br label %inner
latch:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %object, ptr %slot
  %i.next = add i64 %i, 1
  br label %outer
exit:
  ret void
}

; CHECK-LABEL: @after_a_safepoint(
; CHECK: @julia.write_barrier
; CHECK: first:
; CHECK: @work
; CHECK: @julia.gc_alloc_obj
; CHECK: second:
define void @after_a_safepoint(ptr %task, ptr addrspace(10) nonnull %parent, ptr addrspace(10) nonnull %child, i1 %c) {
top:
  %slot = alloca ptr addrspace(10)
  br label %first
first:
  store ptr addrspace(10) %child, ptr addrspace(10) %parent
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br i1 %c, label %first, label %between
between:
  call void @work()
  br label %second
second:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %object, ptr %slot
  br i1 %c, label %second, label %exit
exit:
  ret void
}
