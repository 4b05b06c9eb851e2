; Points in our per-thread slot, and where their regions end.
; PASSES: function(rust-cancellation,rust-check-regions)

declare ptr @julia.get_pgcstack()
declare i32 @julia.cancellation_point()
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))
declare void @julia.write_barrier(ptr addrspace(10), ...)
declare i64 @llvm.ctpop.i64(i64)
declare void @llvm.assume(i1)
declare void @other()
declare void @ijl_runtime()

; CHECK-LABEL: @order_of_a_point(
; CHECK: %region = alloca
; CHECK-NOT: alloca
; CHECK: icmp ne ptr %{{.*}}, %region
; CHECK: establish:
; CHECK: store atomic volatile ptr null, ptr [[SLOT:%[0-9]+]] release
; CHECK: call void @julia.safepoint
; CHECK: store volatile ptr [[SLOT]], ptr %region
; CHECK: call i32 @__sigsetjmp(ptr %{{.*}}, i32 0) [[TWICE:#[0-9]+]]
; CHECK: store atomic volatile ptr %region, ptr [[SLOT]] release
; CHECK-DAG: call void @rl_attend(
; CHECK-DAG: call void @rl_throw_request(
; CHECK-DAG: call void @rl_reopen(
define void @order_of_a_point() {
  %task = call ptr @julia.get_pgcstack()
  call i32 @julia.cancellation_point()
  call i32 @julia.cancellation_point()
  ret void
}

; One clear serves all that follows it (trap 7).
; CHECK-LABEL: @cleared_once(
; CHECK: @llvm.ctpop
; CHECK: @llvm.assume
; CHECK: load atomic i64, ptr %p acquire
; CHECK: store atomic volatile ptr null
; CHECK-NEXT: fence syncscope("singlethread")
; CHECK-NEXT: store i64
; CHECK-NEXT: call void @other()
; CHECK-NEXT: atomicrmw
; CHECK-NEXT: ret void
define void @cleared_once(ptr %p, i64 %x) {
  %task = call ptr @julia.get_pgcstack()
  call i32 @julia.cancellation_point()
  %n = call i64 @llvm.ctpop.i64(i64 %x)
  call void @llvm.assume(i1 true)
  %seen = load atomic i64, ptr %p acquire, align 8
  store i64 %n, ptr %p
  call void @other()
  atomicrmw add ptr %p, i64 1 seq_cst
  ret void
}

; CHECK-LABEL: @each_unsafe_kind(
; CHECK: fence syncscope("singlethread") seq_cst
; CHECK-NEXT: load volatile i64, ptr %p
; CHECK: fence syncscope("singlethread") seq_cst
; CHECK-NEXT: cmpxchg
; CHECK: fence syncscope("singlethread") seq_cst
; CHECK-NEXT: store atomic i64 0, ptr %p
; CHECK: store atomic volatile ptr null
; CHECK-NEXT: fence
; CHECK-NEXT: call void @ijl_runtime()
define void @each_unsafe_kind(ptr %p, i32 %which) {
  %task = call ptr @julia.get_pgcstack()
  call i32 @julia.cancellation_point()
  switch i32 %which, label %d [i32 0, label %a  i32 1, label %b  i32 2, label %c]
a:
  load volatile i64, ptr %p
  unreachable
b:
  cmpxchg ptr %p, i64 0, i64 1 seq_cst seq_cst
  unreachable
c:
  store atomic i64 0, ptr %p release, align 8
  unreachable
d:
  call void @ijl_runtime(), !julia.reset_safe !{}
  unreachable
}

; CHECK-LABEL: @tagged_work_and_allocation(
; CHECK-NOT: store atomic volatile ptr null
; CHECK: store i64 1, ptr %p
; CHECK-NOT: store atomic volatile ptr null
; CHECK: call void @other()
; CHECK-NOT: store atomic volatile ptr null
; CHECK: @julia.gc_alloc_obj({{.*}} !julia.reset_region
; CHECK-NOT: store atomic volatile ptr null
; CHECK: @julia.write_barrier({{.*}} !julia.reset_region
; CHECK: store atomic volatile ptr null
; CHECK: store i64 2, ptr %p
; CHECK-NEXT: @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) %type){{$}}
define void @tagged_work_and_allocation(ptr %p, ptr addrspace(10) %type) {
  %task = call ptr @julia.get_pgcstack()
  call i32 @julia.cancellation_point()
  store i64 1, ptr %p, !julia.reset_safe !{}
  call void @other(), !julia.reset_safe !{}
  %inside = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) %type)
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %inside, ptr addrspace(10) %type)
  store i64 2, ptr %p
  %outside = call ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) %type)
  ret void
}

; CHECK-LABEL: @tail_call(
; CHECK: store atomic volatile ptr null
; CHECK-NEXT: fence
; CHECK-NEXT: musttail call void @other()
; CHECK-NEXT: ret void
define void @tail_call() {
  %task = call ptr @julia.get_pgcstack()
  call i32 @julia.cancellation_point()
  musttail call void @other(), !julia.reset_safe !{}
  ret void
}

; The clear goes in front of the loop, and not into it.
; CHECK-LABEL: @storing_loop(
; CHECK: store atomic volatile ptr null
; CHECK: loop:
; CHECK-NEXT: phi
; CHECK-NEXT: store i64 %i
define void @storing_loop(ptr %p, i64 %n) {
entry:
  %task = call ptr @julia.get_pgcstack()
  call i32 @julia.cancellation_point()
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; It runs in its caller's region, which its stores and its return leave open.
; CHECK-LABEL: @inherits(
; CHECK-NOT: volatile
; CHECK: store i64 1
; CHECK-NEXT: br i1
; CHECK: store atomic volatile ptr null
; CHECK-NEXT: fence
; CHECK-NEXT: call void @other()
; CHECK: quick:
; CHECK-NEXT: ret void
define void @inherits(ptr "gcstack" %task, ptr %p, i1 %c) "julia.ipo_reset_safe" {
  store i64 1, ptr %p
  br i1 %c, label %slow, label %quick
slow:
  call void @other()
  ret void
quick:
  ret void
}

; CHECK-LABEL: @untouched(
; CHECK-NEXT: store i64 1
; CHECK-NEXT: call void @other()
; CHECK-NEXT: ret void
define void @untouched(ptr %p) {
  store i64 1, ptr %p
  call void @other()
  ret void
}

; CHECK-LABEL: @sanitized(
; CHECK-NOT: alloca
; CHECK: call void @julia.safepoint
; CHECK-NOT: setjmp
; CHECK-NOT: store atomic
; CHECK: call void @rl_attend(
define void @sanitized(ptr %p) sanitize_thread {
  %task = call ptr @julia.get_pgcstack()
  call i32 @julia.cancellation_point()
  store i64 1, ptr %p
  ret void
}

; CHECK: attributes [[TWICE]] = { returns_twice }
