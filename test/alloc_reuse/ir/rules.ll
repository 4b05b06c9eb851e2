; PASSES: function(rust-alloc-reuse)

@type = external addrspace(10) global i8
@global = external global ptr addrspace(10)

declare ptr @julia.get_pgcstack()
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare { i32, ptr } @julia.except_enter(ptr) returns_twice
declare i32 @setjmp(ptr) returns_twice
declare ptr @julia.pointer_from_objref(ptr addrspace(11))
declare void @julia.write_barrier(ptr addrspace(10), ...)
declare void @llvm.memcpy.p10.p0.i64(ptr addrspace(10), ptr, i64, i1)
declare void @rustlowering.point(ptr addrspace(10))
declare void @unknown(ptr addrspace(10))
declare i1 @test()

; A path that ends in a throw need not follow the rules.
; CHECK-LABEL: @borrows_or_throws(
; CHECK-NOT: rl_tapes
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

; CHECK-LABEL: @keeps_a_field(
; CHECK: @rl_tapes
; CHECK: store volatile i64 0
; CHECK: store ptr addrspace(10) %field, ptr @global
define void @keeps_a_field(ptr addrspace(10) %object) {
  %field = load ptr addrspace(10), ptr addrspace(10) %object
  store ptr addrspace(10) %field, ptr @global
  ret void
}

; What it returns is listed, and is its caller's to give back.
; CHECK-LABEL: @makes(
; CHECK-NOT: rl_reuse_open
; CHECK: call ptr addrspace(10) @rl_reuse_object
; CHECK-NOT: rl_reuse_close
define ptr addrspace(10) @makes(ptr %task) {
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  ret ptr addrspace(10) %object
}

; CHECK-LABEL: @has_no_loop(
; CHECK: label %open
; CHECK: %scratch = call
; CHECK: call void @rl_reuse_open
; CHECK: call void @rl_reuse_close({{.*}}, i64 1)
define ptr addrspace(10) @has_no_loop(ptr %task) {
  %scratch = call ptr addrspace(10) @makes(ptr %task)
  %result = call ptr addrspace(10) @makes(ptr %task)
  ret ptr addrspace(10) %result
}

; CHECK-LABEL: @lent(
; CHECK: call ptr addrspace(10) @rl_reuse_object
; CHECK: call void @rl_reuse_turn({{.*}}, i64 0)
define void @lent(ptr %task, i1 %fail) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @borrows_or_throws(ptr addrspace(10) %object, i1 %fail)
  br label %loop
}

; CHECK-LABEL: @lent_to_unknown_code(
; CHECK-NOT: rl_reuse
define void @lent_to_unknown_code(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @unknown(ptr addrspace(10) %object)
  br label %loop
}

; CHECK-LABEL: @lent_to_code_that_may_be_replaced(
; CHECK-NOT: rl_reuse
define void @lent_to_code_that_may_be_replaced(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @replaceable(ptr addrspace(10) %object)
  br label %loop
}

; CHECK-LABEL: @address_taken(
; CHECK-NOT: rl_reuse
define void @address_taken(ptr %task, ptr %place) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  %derived = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  %address = call ptr @julia.pointer_from_objref(ptr addrspace(11) %derived)
  store ptr %address, ptr %place
  br label %loop
}

; CHECK-LABEL: @stored_as_bytes(
; CHECK-NOT: rl_reuse
define void @stored_as_bytes(ptr %task, ptr addrspace(10) %parent, ptr %bytes) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) @type)
  call void @llvm.memcpy.p10.p0.i64(ptr addrspace(10) %parent, ptr %bytes, i64 8, i1 false)
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %object)
  br label %loop
}

; CHECK-LABEL: @sometimes_stored(
; CHECK: label %keep
; CHECK: store ptr addrspace(10) %object, ptr @global
; CHECK: call void @rl_reuse_turn
; CHECK: call void @rl_reuse_keep({{.*}} %object)
define void @sometimes_stored(ptr %task, i1 %wanted) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @makes(ptr %task)
  br i1 %wanted, label %store, label %next
store:
  store ptr addrspace(10) %object, ptr @global
  br label %next
next:
  br label %loop
}

; The roots are the phi and both words of the slot.
; CHECK-LABEL: @carried(
; CHECK: addrspacecast ptr addrspace(10) %previous
; CHECK: call void @rl_reuse_turn({{.*}}, i64 3)
define void @carried(ptr %task, ptr addrspace(10) %first) {
top:
  %slot = alloca [2 x ptr addrspace(10)]
  br label %loop
loop:
  %previous = phi ptr addrspace(10) [ %first, %top ], [ %object, %loop ]
  %object = call ptr addrspace(10) @makes(ptr %task)
  store ptr addrspace(10) %previous, ptr %slot
  br label %loop
}

; CHECK-LABEL: @carried_by_a_field(
; CHECK: %[[OWNER:.+]] = phi ptr addrspace(10) [ null, %top ], [ %object,
; CHECK: addrspacecast ptr addrspace(10) %[[OWNER]]
; CHECK: call void @rl_reuse_turn({{.*}}, i64 1)
define void @carried_by_a_field(ptr %task, ptr addrspace(11) %first) {
top:
  br label %loop
loop:
  %previous = phi ptr addrspace(11) [ %first, %top ], [ %field, %loop ]
  %object = call ptr addrspace(10) @makes(ptr %task)
  %field = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  br label %loop
}

; CHECK-LABEL: @calls_out(
; CHECK: %object = call
; CHECK: %[[BEFORE:[0-9]+]] = load volatile i64
; CHECK-NEXT: %result = call i1 @test()
; CHECK: icmp eq i64 %{{.+}}, %[[BEFORE]]
; CHECK: store volatile i64 0
; CHECK: call void @rl_reuse_turn
define void @calls_out(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @makes(ptr %task)
  %result = call i1 @test()
  br label %loop
}

; CHECK-LABEL: @calls_out_twice(
; CHECK: %first = call i1 @test()
; CHECK-NEXT: %second = call i1 @test()
; CHECK: store volatile i64 0
define void @calls_out_twice(ptr addrspace(10) %object) {
  %first = call i1 @test()
  %second = call i1 @test()
  ret void
}

; An iteration with no garbage pays for one test of a flag.
; CHECK-LABEL: @seldom_allocates(
; CHECK: store volatile i64 1, ptr %has_garbage
; CHECK: loop:
; CHECK-NEXT: load volatile i64, ptr %has_garbage
; CHECK-NEXT: icmp ne
; CHECK-NEXT: label %due, {{.*}} !prof
; CHECK: seldom:
; CHECK-NEXT: store volatile i64 1, ptr %has_garbage
; CHECK: due:
; CHECK-NEXT: store volatile i64 0, ptr %has_garbage
; CHECK: call void @rl_reuse_turn
define void @seldom_allocates(ptr %task, i1 %does) {
top:
  br label %loop
loop:
  br i1 %does, label %seldom, label %latch
seldom:
  %object = call ptr addrspace(10) @makes(ptr %task)
  br label %latch
latch:
  br label %loop
}

; CHECK-LABEL: @catches(
; CHECK: %result = call i32 @setjmp
; CHECK-NEXT: icmp eq i32 %result, 0
; CHECK: store volatile i64 0
define void @catches(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @makes(ptr %task)
  %result = call i32 @setjmp(ptr %task)
  br label %loop
}

; The runtime knows a token by its address until the next collection.
; CHECK-LABEL: @token_of_a_point(
; CHECK: label %keep
; CHECK: call void @rustlowering.point
; CHECK: call void @rl_reuse_keep({{.*}} %object)
define void @token_of_a_point(ptr %task) {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @makes(ptr %task)
  call void @rustlowering.point(ptr addrspace(10) %object)
  br label %loop
}
