; Upstream's layout, on Windows. The region lives in the task, and no symbol of ours is used.
; PASSES: function(rust-cancellation<task-field=200;gcstack=100;ptls=116;eh=132;jmp-buf=256;close-on-allocation>,rust-check-regions)

target triple = "x86_64-w64-windows-gnu"

declare i32 @julia.cancellation_point()
declare ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))

; CHECK-LABEL: @point(
; CHECK: %region = alloca [304 x i8], align 16
; CHECK: [[FIELD:%[0-9]+]] = getelementptr i8, ptr %gcstack, i64 100
; CHECK: [[RESULT:%[0-9]+]] = phi i32 [ 0, %entry ], [ [[AGAIN:%[0-9]+]], %establish ]
; CHECK: store atomic volatile ptr null
; CHECK: @julia.gc_alloc_obj(ptr %gcstack, i64 8, ptr addrspace(10) null){{$}}
; CHECK-NEXT: ret i32 [[RESULT]]
; CHECK: establish:
; CHECK-NEXT: store atomic volatile ptr null, ptr [[FIELD]] release
; CHECK: getelementptr i8, ptr %gcstack, i64 16
; CHECK: call void @julia.safepoint
; CHECK: store volatile i64 %{{.*}}, ptr %region
; CHECK: load ptr, ptr %gcstack
; CHECK: getelementptr i8, ptr %gcstack, i64 32
; CHECK: [[AGAIN]] = call i32 @ijl_setjmp(ptr %{{[0-9]+}})
; CHECK-NEXT: store atomic volatile ptr %region, ptr [[FIELD]] release
define i32 @point(ptr "gcstack" %gcstack) {
entry:
  %result = call i32 @julia.cancellation_point()
  call ptr addrspace(10) @julia.gc_alloc_obj(ptr %gcstack, i64 8, ptr addrspace(10) null)
  ret i32 %result
}

; CHECK-LABEL: @sanitized(
; CHECK: call void @julia.safepoint
; CHECK-NEXT: fence
; CHECK-NEXT: ret i32 0
; CHECK-NOT: @rl_
define i32 @sanitized(ptr "gcstack" %gcstack) sanitize_thread {
  %result = call i32 @julia.cancellation_point()
  ret i32 %result
}
