; PASSES: function(loop(rust-licm))
; PASSES: function(loop-mssa(rust-licm),verify<memoryssa>,verify<scalar-evolution>)

@type = external addrspace(10) global i8

declare void @julia.write_barrier(ptr addrspace(10), ...)
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare i32 @julia.cancellation_point()
declare void @work()

; CHECK-LABEL: @conditional_on_objects(
; CHECK: @julia.write_barrier
; CHECK: loop:
; CHECK-NOT: @julia.write_barrier
define void @conditional_on_objects(ptr addrspace(10) nonnull %parent, ptr addrspace(10) nonnull %child, i1 %c) {
top:
  br label %loop
loop:
  br i1 %c, label %store, label %exit
store:
  store ptr addrspace(10) %child, ptr addrspace(10) %parent
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
exit:
  ret void
}

; CHECK-LABEL: @behind_a_null_test(
; CHECK: store:
; CHECK: @julia.write_barrier
define void @behind_a_null_test(ptr addrspace(10) nonnull %parent, ptr addrspace(10) %child) {
top:
  br label %loop
loop:
  %defined = icmp ne ptr addrspace(10) %child, null
  br i1 %defined, label %store, label %exit
store:
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
exit:
  ret void
}

; CHECK-LABEL: @with_a_safepoint(
; CHECK: loop:
; CHECK: @julia.write_barrier
define void @with_a_safepoint(ptr addrspace(10) %parent, ptr addrspace(10) %child) {
top:
  br label %loop
loop:
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  call void @work()
  br label %loop
}

; CHECK-LABEL: @stays_behind_a_hoisted_allocation(
; CHECK: @julia.gc_alloc_obj
; CHECK: @julia.write_barrier
; CHECK: loop:
define void @stays_behind_a_hoisted_allocation(ptr %task, ptr addrspace(10) %parent, ptr addrspace(10) %child) {
top:
  br label %loop
loop:
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  br label %loop
}

; CHECK-LABEL: @after_a_cancellation_point(
; CHECK: loop:
; CHECK: @julia.write_barrier
define void @after_a_cancellation_point(ptr addrspace(10) %parent, ptr addrspace(10) %child) {
top:
  %point = call i32 @julia.cancellation_point()
  br label %loop
loop:
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
}

; CHECK-LABEL: @cancellable(
; CHECK: loop:
; CHECK: @julia.write_barrier
define void @cancellable(ptr addrspace(10) %parent, ptr addrspace(10) %child) "rustlowering.cancellation" {
top:
  br label %loop
loop:
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
}
