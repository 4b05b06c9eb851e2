; PASSES: function(rust-alloc-reuse)

@type = external addrspace(10) global i8
@global = external global ptr addrspace(10)

declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare ptr addrspace(10) @jl_alloc_genericmemory_unchecked(ptr, i64, ptr)
declare { i32, ptr } @julia.except_enter(ptr) returns_twice
declare i32 @setjmp(ptr) returns_twice
declare token @llvm.julia.gc_preserve_begin(...)
declare void @ijl_pop_handler(ptr, i32)
declare void @unknown(ptr addrspace(10))
declare i1 @test()

define void @borrows_or_throws(ptr addrspace(10) %object, i1 %fail) {
  br i1 %fail, label %throw, label %done
throw:
  call void @unknown(ptr addrspace(10) %object)
  unreachable
done:
  ret void
}

define weak void @replaceable(ptr addrspace(10) %object) {
  ret void
}

define void @keeps_a_field(ptr addrspace(10) %object) {
  %field = load ptr addrspace(10), ptr addrspace(10) %object
  store ptr addrspace(10) %field, ptr @global
  ret void
}

; CHECK-LABEL: @lent(
; CHECK: allocate:
; CHECK-NEXT: %object = call
; CHECK: allocated:
; CHECK: reuse:
; CHECK: load atomic volatile
; CHECK: call void @ijl_gc_queue_root
define void @lent(ptr %task, i1 %fail) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @borrows_or_throws(ptr addrspace(10) %object, i1 %fail)
  br label %loop
}

; CHECK-LABEL: @lent_to_code_that_was_not_checked(
; CHECK-NOT: reuse
define void @lent_to_code_that_was_not_checked(ptr %task) {
top:
  br label %loop
loop:
  %first = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @unknown(ptr addrspace(10) %first)
  %second = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @replaceable(ptr addrspace(10) %second)
  br label %loop
}

; CHECK-LABEL: @holder_is_reused_but_not_its_memory(
; CHECK: loop:
; CHECK: %memory = call
; CHECK: allocate:
; CHECK-NEXT: %holder = call
define void @holder_is_reused_but_not_its_memory(ptr %task, ptr %kind, i64 %bytes) {
top:
  br label %loop
loop:
  %memory = call ptr addrspace(10) @jl_alloc_genericmemory_unchecked(ptr %task, i64 %bytes, ptr %kind)
  %length = addrspacecast ptr addrspace(10) %memory to ptr addrspace(11)
  store i64 %bytes, ptr addrspace(11) %length
  %holder = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %memory, ptr addrspace(10) %holder
  call void @keeps_a_field(ptr addrspace(10) %holder)
  br label %loop
}

; CHECK-LABEL: @carried_and_dead(
; CHECK: top:
; CHECK-NEXT: %object = call
; CHECK: loop:
define void @carried_and_dead(ptr %task, ptr addrspace(10) %first) {
top:
  br label %loop
loop:
  %previous = phi ptr addrspace(10) [ %first, %top ], [ %object, %loop ]
  %value = load i64, ptr addrspace(10) %previous
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store i64 %value, ptr addrspace(10) %object
  br label %loop
}

; CHECK-LABEL: @reference_is_read_from_it(
; CHECK: allocate:
; CHECK-NEXT: %object = call
define void @reference_is_read_from_it(ptr %task, ptr addrspace(10) %first) {
top:
  br label %loop
loop:
  %previous = phi ptr addrspace(10) [ %first, %top ], [ %object, %loop ]
  %child = load ptr addrspace(10), ptr addrspace(10) %previous
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %child, ptr addrspace(10) %object
  br label %loop
}

; CHECK-LABEL: @carried_and_live(
; CHECK: loop:
; CHECK-NEXT: %previous = phi
; CHECK-NEXT: %object = call
define void @carried_and_live(ptr %task, ptr addrspace(10) %first) {
top:
  br label %loop
loop:
  %previous = phi ptr addrspace(10) [ %first, %top ], [ %object, %loop ]
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store i64 0, ptr addrspace(10) %object
  %value = load i64, ptr addrspace(10) %previous
  br label %loop
}

; CHECK-LABEL: @carried_and_preserved(
; CHECK: gc_preserve_begin
; CHECK-NEXT: %object = call
define void @carried_and_preserved(ptr %task, ptr addrspace(10) %first) {
top:
  br label %loop
loop:
  %previous = phi ptr addrspace(10) [ %first, %top ], [ %object, %loop ]
  %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %previous)
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  br label %loop
}

; The handler reads the previous object, though no edge leads there from the allocation.
; CHECK-LABEL: @carried_into_a_handler(
; CHECK: try:
; CHECK-NEXT: %object = call
define i64 @carried_into_a_handler(ptr %task, ptr addrspace(10) %first) {
top:
  br label %loop
loop:
  %previous = phi ptr addrspace(10) [ %first, %top ], [ %object, %try ]
  %enter = call { i32, ptr } @julia.except_enter(ptr %task)
  %result = extractvalue { i32, ptr } %enter, 0
  %normal = icmp eq i32 %result, 0
  br i1 %normal, label %try, label %catch
try:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store i64 0, ptr addrspace(10) %object
  %may_throw = call i1 @test()
  call void @ijl_pop_handler(ptr %task, i32 1)
  br label %loop
catch:
  %value = load i64, ptr addrspace(10) %previous
  ret i64 %value
}

; CHECK-LABEL: @bare_setjmp(
; CHECK: loop:
; CHECK-NEXT: %object = call
define void @bare_setjmp(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %result = call i32 @setjmp(ptr %task)
  br label %loop
}

; Polls will be safepoints, so the object may grow old.
; CHECK-LABEL: @cancellable(
; CHECK: allocate:
; CHECK: @ijl_gc_queue_root
define void @cancellable(ptr %task, ptr addrspace(10) %child) "rustlowering.cancellation" {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %child, ptr addrspace(10) %object
  br label %loop
}
