; The input of host.cpp: a loop with an allocation that does not escape, after a cancellation point.

; STOCK: ran JuliaLICMPass
; STOCK: ran FinalLowerGCPass
; STOCK: loop:
; STOCK: call {{.*}} @julia.gc_alloc_obj

; EDIT-NOT: ran JuliaLICMPass
; EDIT: ran mine
; EDIT-NOT: ran JuliaLICMPass
; EDIT: ran LateLowerGCPass
; EDIT-NOT: ran FinalLowerGCPass
; EDIT: @rl_slots
; EDIT: define void @f
; EDIT-NOT: call {{.*}} @julia.cancellation_point

; HOISTED: define void @f
; HOISTED: call {{.*}} @julia.gc_alloc_obj
; HOISTED: loop:
; HOISTED-NOT: call {{.*}} @julia.gc_alloc_obj

; The region's address is stored 24 bytes after gcstack, and nothing of our runtime is named.
; UPSTREAM-NOT: ran CancellationLoweringPass
; UPSTREAM: ran LateLowerGCPass
; UPSTREAM-NOT: @rl_
; UPSTREAM: define void @f
; UPSTREAM-NOT: @rl_
; UPSTREAM: [[FIELD:%.+]] = getelementptr i8, ptr %pgcstack, i64 24
; UPSTREAM-NOT: @rl_
; UPSTREAM: getelementptr i8, ptr {{%.+}}, i64 48
; UPSTREAM-NOT: @rl_
; UPSTREAM: call i32 @__sigsetjmp
; UPSTREAM: store atomic volatile ptr {{%.+}}, ptr [[FIELD]]
; UPSTREAM-NOT: @rl_

declare ptr @julia.get_pgcstack()
declare i32 @julia.cancellation_point()
declare noalias nonnull ptr addrspace(10) @julia.gc_alloc_obj(ptr, i64, ptr addrspace(10))

define void @f(ptr addrspace(10) %type, i64 %n) {
top:
  %pgcstack = call ptr @julia.get_pgcstack()
  %task = getelementptr i8, ptr %pgcstack, i64 -152
  %reset = call i32 @julia.cancellation_point()
  br label %loop
loop:
  %i = phi i64 [ 0, %top ], [ %next, %loop ]
  %object = call noalias nonnull ptr addrspace(10) @julia.gc_alloc_obj(ptr %task, i64 8, ptr addrspace(10) %type)
  %field = addrspacecast ptr addrspace(10) %object to ptr addrspace(11)
  store i64 %i, ptr addrspace(11) %field
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
