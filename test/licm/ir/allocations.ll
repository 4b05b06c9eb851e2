; PASSES: function(loop(rust-licm))
; PASSES: function(loop-mssa(rust-licm),verify<memoryssa>,verify<scalar-evolution>)

@type = external addrspace(10) global i8

declare noalias nonnull ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare { i32, ptr } @julia.except_enter(ptr) returns_twice
declare void @julia.write_barrier(ptr addrspace(10), ...)
declare void @ijl_pop_handler(ptr, i32)
declare void @ijl_throw(ptr addrspace(10)) noreturn
declare void @keep(ptr addrspace(10))
declare void @llvm.memcpy.p10.p0.i64(ptr addrspace(10), ptr, i64, i1)
declare i1 @test()

; CHECK-LABEL: @operands_are_made_invariant(
; CHECK: %task = getelementptr
; CHECK-NEXT: %object = call
; CHECK-NEXT: call void @llvm.memset.p10.i64(ptr addrspace(10) align 8 %object, i8 0, i64 8, i1 false)
; CHECK-NEXT: br label %loop
define void @operands_are_made_invariant(ptr %stack) {
top:
  br label %loop
loop:
  %task = getelementptr i8, ptr %stack, i64 -152
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store i64 1, ptr addrspace(10) %object
  %again = call i1 @test()
  br i1 %again, label %loop, label %exit
exit:
  call void @ijl_throw(ptr addrspace(10) %object)
  unreachable
}

; CHECK-LABEL: @thrown_to_a_handler_in_the_loop(
; CHECK: loop:
; CHECK-NEXT: %object = call
define void @thrown_to_a_handler_in_the_loop(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %enter = call { i32, ptr } @julia.except_enter(ptr %task)
  %result = extractvalue { i32, ptr } %enter, 0
  %first = icmp eq i32 %result, 0
  br i1 %first, label %try, label %catch
try:
  call void @ijl_throw(ptr addrspace(10) %object)
  unreachable
catch:
  call void @ijl_pop_handler(ptr %task, i32 1)
  br label %loop
}

; CHECK-LABEL: @stored_before_a_throw_in_a_nested_handler(
; CHECK: loop:
; CHECK-NEXT: %object = call
define void @stored_before_a_throw_in_a_nested_handler(ptr %task, ptr %global) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %enter = call { i32, ptr } @julia.except_enter(ptr %task)
  %result = extractvalue { i32, ptr } %enter, 0
  %first = icmp eq i32 %result, 0
  br i1 %first, label %try, label %catch
try:
  %inner = call { i32, ptr } @julia.except_enter(ptr %task)
  call void @ijl_pop_handler(ptr %task, i32 1)
  br label %fail
fail:
  store ptr addrspace(10) %object, ptr %global
  call void @ijl_throw(ptr addrspace(10) @type)
  unreachable
catch:
  call void @ijl_pop_handler(ptr %task, i32 1)
  br label %loop
}

; CHECK-LABEL: @escapes_after_the_handler_is_closed(
; CHECK: %object = call
; CHECK: loop:
define void @escapes_after_the_handler_is_closed(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %enter = call { i32, ptr } @julia.except_enter(ptr %task)
  %again = call i1 @test()
  call void @ijl_pop_handler(ptr %task, i32 1)
  br i1 %again, label %loop, label %exit
exit:
  call void @keep(ptr addrspace(10) %object)
  ret void
}

; CHECK-LABEL: @value_of_atomics(
; CHECK: %target = call
; CHECK: loop:
; CHECK-NEXT: %swapped = call
; CHECK-NEXT: %offered = call
define void @value_of_atomics(ptr %task, ptr %global) {
top:
  br label %loop
loop:
  %target = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %swapped = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %offered = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %a = atomicrmw add ptr addrspace(10) %target, i64 1 seq_cst
  %b = atomicrmw xchg ptr %global, ptr addrspace(10) %swapped seq_cst
  %c = cmpxchg ptr %global, ptr addrspace(10) null, ptr addrspace(10) %offered seq_cst seq_cst
  br label %loop
}

; CHECK-LABEL: @carried_round(
; CHECK: loop:
; CHECK: %object = call
define void @carried_round(ptr %task) {
top:
  br label %loop
loop:
  %previous = phi ptr addrspace(10) [ null, %top ], [ %object, %loop ]
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %same = icmp eq ptr addrspace(10) %previous, %object
  br i1 %same, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @references_without_a_barrier(
; CHECK: %guarded = call
; CHECK: loop:
; CHECK-NEXT: %stored = call
; CHECK-NEXT: %copied = call
; CHECK-NEXT: %late = call
define void @references_without_a_barrier(ptr %task, ptr addrspace(10) %child, ptr %fields) {
top:
  br label %loop
loop:
  %stored = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %copied = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %late = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %guarded = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %child, ptr addrspace(10) %stored
  call void @llvm.memcpy.p10.p0.i64(ptr addrspace(10) %copied, ptr %fields, i64 8, i1 false)
  %again = call i1 @test()
  br i1 %again, label %loop, label %exit
exit:
  store ptr addrspace(10) %child, ptr addrspace(10) %late
  store ptr addrspace(10) %child, ptr addrspace(10) %guarded
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %guarded, ptr addrspace(10) %child)
  ret void
}

; CHECK-LABEL: @type_that_a_test_guards(
; CHECK: fits:
; CHECK-NEXT: %object = call
define void @type_that_a_test_guards(ptr %task, ptr addrspace(10) %type) {
top:
  br label %loop
loop:
  %ok = call i1 @test()
  br i1 %ok, label %fits, label %exit
fits:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) %type)
  br label %loop
exit:
  ret void
}

; This is what LLVM makes of a `memcpy` of one word, which may be a reference.
; CHECK-LABEL: @word_is_copied_into_it(
; CHECK: loop:
; CHECK-NEXT: %object = call
define void @word_is_copied_into_it(ptr %task, ptr %source) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %word = load i64, ptr %source
  store i64 %word, ptr addrspace(10) %object
  br label %loop
}

; CHECK-LABEL: @number_is_stored_into_it(
; CHECK: %object = call
; CHECK: loop:
define void @number_is_stored_into_it(ptr %task, ptr %source) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %number = load i64, ptr %source
  store i64 %number, ptr addrspace(10) %object
  %again = icmp sgt i64 %number, 0
  br i1 %again, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @word_is_stored_into_a_mutable_object(
; CHECK: %object = call
; CHECK: loop:
define void @word_is_stored_into_a_mutable_object(ptr %task, ptr %source) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %word = load i64, ptr %source
  store i64 %word, ptr addrspace(10) %object, !tbaa !2
  br label %loop
}

!0 = !{!"jtbaa"}
!1 = !{!"jtbaa_mutab", !0, i64 0}
!2 = !{!1, !1, i64 0}

declare void @llvm.memcpy.p0.p10.i64(ptr, ptr addrspace(10), i64, i1)

; Julia's pass leaves this one, so to hoist it would take a safepoint from the loop.
; CHECK-LABEL: @copied_from(
; CHECK: loop:
; CHECK-NEXT: %object = call
define void @copied_from(ptr %task, ptr %out) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store i64 1, ptr addrspace(10) %object
  call void @llvm.memcpy.p0.p10.i64(ptr %out, ptr addrspace(10) %object, i64 8, i1 false)
  br label %loop
}
