; PASSES: function(rust-loop-barriers)

declare void @julia.write_barrier(ptr addrspace(10), ...) memory(inaccessiblemem: readwrite)
declare ptr addrspace(13) @julia.gc_loaded(ptr addrspace(10), ptr) speculatable memory(none)
declare ptr addrspace(10) @julia.typeof(ptr addrspace(10)) memory(none)
declare i1 @is_fit(ptr addrspace(10))
declare void @work()

; CHECK-LABEL: @parent_is_loaded(
; CHECK: %parent = load
; CHECK-NEXT: icmp ne ptr addrspace(10) %parent, null
; CHECK: loop:
; CHECK-NOT: @julia.write_barrier
; CHECK: call void @ijl_gc_queue_root(ptr addrspace(10) %parent)
define void @parent_is_loaded(ptr align 8 dereferenceable(8) %owner, ptr %children) {
top:
  br label %loop
loop:
  %child = load ptr addrspace(10), ptr %children
  %parent = load ptr addrspace(10), ptr %owner, !tbaa !1
  store atomic ptr addrspace(10) %child, ptr addrspace(10) %parent release, align 8, !tbaa !3
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
}

; CHECK-LABEL: @parent_may_change(
; CHECK: loop:
; CHECK: @julia.write_barrier
define void @parent_may_change(ptr align 8 dereferenceable(8) %owner, ptr addrspace(10) %child) {
top:
  br label %loop
loop:
  %parent = load ptr addrspace(10), ptr %owner, !tbaa !1
  store atomic ptr addrspace(10) %child, ptr addrspace(10) %parent release, align 8, !tbaa !1
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
}

; CHECK-LABEL: @another_thread_may_change_the_parent(
; CHECK: loop:
; CHECK: @julia.write_barrier
define void @another_thread_may_change_the_parent(ptr align 8 dereferenceable(8) %owner, ptr %flag, ptr addrspace(10) %child) {
top:
  br label %loop
loop:
  %ready = load atomic i64, ptr %flag acquire, align 8, !tbaa !3
  %parent = load ptr addrspace(10), ptr %owner, !tbaa !1
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
}

; CHECK-LABEL: @parent_may_be_undefined(
; CHECK: loop:
; CHECK: @julia.write_barrier
define void @parent_may_be_undefined(ptr addrspace(10) %object, ptr addrspace(10) %child, i1 %defined) {
top:
  %parent = select i1 %defined, ptr addrspace(10) %object, ptr addrspace(10) undef
  br label %loop
loop:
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
  call void @work()
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
}

; CHECK-LABEL: @memory_that_is_not_swept(
; CHECK: store:
; CHECK: @julia.write_barrier
define void @memory_that_is_not_swept(ptr addrspace(10) %memory, ptr %data, ptr addrspace(10) %child, i1 %a, i1 %b) {
top:
  br label %loop
loop:
  br i1 %a, label %store, label %latch
store:
  %slot = call ptr addrspace(13) @julia.gc_loaded(ptr addrspace(10) %memory, ptr %data)
  store ptr addrspace(10) %child, ptr addrspace(13) %slot
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %memory, ptr addrspace(10) %child)
  br label %latch
latch:
  br i1 %b, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @behind_a_test_of_the_type(
; CHECK: store:
; CHECK-NEXT: %inner = load
; CHECK-NEXT: %parent = load
; CHECK-NEXT: @julia.write_barrier
define void @behind_a_test_of_the_type(ptr addrspace(10) align 8 dereferenceable(16) %owner, ptr addrspace(10) %child, i1 %other) {
top:
  %type = call ptr addrspace(10) @julia.typeof(ptr addrspace(10) %owner)
  %passes = icmp eq ptr addrspace(10) %type, %child
  br label %loop
loop:
  br i1 %passes, label %store, label %exit
store:
  %inner = load ptr addrspace(10), ptr addrspace(10) %owner, !nonnull !5, !dereferenceable !6, !align !6
  %parent = load ptr addrspace(10), ptr addrspace(10) %inner, !nonnull !5, !dereferenceable !6, !align !6
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
exit:
  ret void
}

; CHECK-LABEL: @behind_a_test_in_a_callee(
; CHECK: store:
; CHECK-NEXT: %inner = load
; CHECK-NEXT: %parent = load
; CHECK-NEXT: @julia.write_barrier
define void @behind_a_test_in_a_callee(ptr addrspace(10) align 8 dereferenceable(16) %owner, ptr addrspace(10) %child, i1 %other) {
top:
  %passes = call i1 @is_fit(ptr addrspace(10) %owner)
  br label %loop
loop:
  br i1 %passes, label %store, label %exit
store:
  %inner = load ptr addrspace(10), ptr addrspace(10) %owner, !nonnull !5, !dereferenceable !6, !align !6
  %parent = load ptr addrspace(10), ptr addrspace(10) %inner, !nonnull !5, !dereferenceable !6, !align !6
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
exit:
  ret void
}

; CHECK-LABEL: @behind_a_test_that_its_field_is_defined(
; CHECK: store:
; CHECK-NEXT: %inner = load
; CHECK-NEXT: %parent = load
; CHECK-NEXT: @julia.write_barrier
define void @behind_a_test_that_its_field_is_defined(ptr addrspace(10) align 8 dereferenceable(16) %owner, ptr addrspace(10) %child, i1 %other) {
top:
  %field = getelementptr i8, ptr addrspace(10) %owner, i64 8
  %sibling = load ptr addrspace(10), ptr addrspace(10) %field
  %passes = icmp ne ptr addrspace(10) %sibling, null
  br label %loop
loop:
  br i1 %passes, label %store, label %exit
store:
  %inner = load ptr addrspace(10), ptr addrspace(10) %owner, !nonnull !5, !dereferenceable !6, !align !6
  %parent = load ptr addrspace(10), ptr addrspace(10) %inner, !nonnull !5, !dereferenceable !6, !align !6
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
exit:
  ret void
}

!0 = !{!"root"}
!1 = !{!2, !2, i64 0}
!2 = !{!"owner", !0, i64 0}
!3 = !{!4, !4, i64 0}
!4 = !{!"field", !0, i64 0}
!5 = !{}
!6 = !{i64 8}
