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
; CHECK: loop:
; CHECK: call void @julia.safepoint
; CHECK: load volatile ptr addrspace(10), ptr %cache
; CHECK: allocated:
; CHECK-NOT: store
; CHECK: allocate:
; CHECK-NEXT: %object = call
define void @lent(ptr %task, i1 %fail) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @borrows_or_throws(ptr addrspace(10) %object, i1 %fail)
  br label %loop
}

; CHECK-LABEL: @lent_to_code_that_was_not_checked(
; CHECK-NOT: allocate:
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
; CHECK: loop:
; CHECK: call void @julia.safepoint
; CHECK: allocate:
; CHECK-NEXT: %object = call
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

; Polls will be safepoints, but an object that has met a collection is not reused.
; CHECK-LABEL: @cancellable(
; CHECK: load volatile i64, ptr %{{[0-9]+}}
; CHECK-NEXT: load volatile i64, ptr %stamp
; CHECK: allocate:
define void @cancellable(ptr %task, ptr addrspace(10) %child) "rustlowering.cancellation" {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %child, ptr addrspace(10) %object
  br label %loop
}

declare void @rustlowering.point(ptr addrspace(10))
declare void @julia.write_barrier(ptr addrspace(10), ...)
declare void @llvm.memcpy.p10.p0.i64(ptr addrspace(10), ptr, i64, i1)

; The runtime knows a token by its address until the next collection.
; CHECK-LABEL: @token_of_a_point(
; CHECK: loop:
; CHECK-NEXT: %object = call
define void @token_of_a_point(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @rustlowering.point(ptr addrspace(10) %object)
  br label %loop
}

; A reused object is as young as a new one, so it gets no barrier of ours.
; CHECK-LABEL: @filled_in_after_a_safepoint(
; CHECK: allocated:
; CHECK-NOT: queue_root
; CHECK: call void @llvm.memcpy
; CHECK-NOT: queue_root
; CHECK: allocate:
define void @filled_in_after_a_safepoint(ptr %task, ptr addrspace(10) %early, ptr addrspace(10) %guarded, ptr addrspace(10) %late, ptr %bytes) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %early, ptr addrspace(10) %object
  %collects = call i1 @test()
  store ptr addrspace(10) %guarded, ptr addrspace(10) %object
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %object, ptr addrspace(10) %guarded)
  store ptr addrspace(10) %late, ptr addrspace(10) %object
  %collects_again = call i1 @test()
  call void @llvm.memcpy.p10.p0.i64(ptr addrspace(10) %object, ptr %bytes, i64 8, i1 false)
  br label %loop
}

; CHECK-LABEL: @filled_in_through_a_merged_address(
; CHECK: allocate:
; CHECK-NEXT: %object = call
define void @filled_in_through_a_merged_address(ptr %task, ptr addrspace(11) %other, ptr addrspace(10) %child) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %field = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  %own = call i1 @test()
  %address = select i1 %own, ptr addrspace(11) %field, ptr addrspace(11) %other
  store ptr addrspace(10) %child, ptr addrspace(11) %address
  br label %loop
}

; CHECK-LABEL: @read_from_its_holder_as_an_integer(
; CHECK: loop:
; CHECK-NOT: allocate:
; CHECK: %object = call
; CHECK: allocate:
; CHECK-NEXT: %holder = call
define void @read_from_its_holder_as_an_integer(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %holder = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  store ptr addrspace(10) %object, ptr addrspace(10) %holder
  %word = load atomic i64, ptr addrspace(10) %holder seq_cst, align 8
  %again = inttoptr i64 %word to ptr addrspace(10)
  call void @unknown(ptr addrspace(10) %again)
  call void @julia.safepoint(ptr %task)
  br label %loop
}

declare void @julia.safepoint(ptr)
