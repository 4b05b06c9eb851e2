; Nested aggregates with derived pointers go through phis, selects, an invoke, a parameter and memory.
; PRINTS: 10
; PRINTS: 20
; PRINTS: 10
; PRINTS: 3
; PRINTS: 20
; PRINTS: 77

%Pair = type [2 x ptr addrspace(1)]
%State = type { { i8, i64 }, %Pair }

define ptr addrspace(1) @box(i64 %value) gc "statepoint-example" {
  %p = call ptr addrspace(1) @gc_alloc(i32 0, i32 1)
  %d = getelementptr i64, ptr addrspace(1) %p, i64 1
  store i64 %value, ptr addrspace(1) %d
  ret ptr addrspace(1) %p
}

define %Pair @swap(%Pair %pair) gc "statepoint-example" {
  call void @gc_poll()
  %a = extractvalue %Pair %pair, 0
  %b = extractvalue %Pair %pair, 1
  %half = insertvalue %Pair poison, ptr addrspace(1) %b, 0
  %swapped = insertvalue %Pair %half, ptr addrspace(1) %a, 1
  call void @gc_poll()
  ret %Pair %swapped
}

define i32 @personality() {
  ret i32 0
}

define void @program() gc "statepoint-example" personality ptr @personality {
entry:
  %ten = call ptr addrspace(1) @box(i64 10)
  %twenty = call ptr addrspace(1) @box(i64 20)
  %in.ten = getelementptr i64, ptr addrspace(1) %ten, i64 1
  %in.twenty = getelementptr i64, ptr addrspace(1) %twenty, i64 1
  %s0 = insertvalue %State { { i8, i64 } { i8 77, i64 0 }, %Pair undef }, ptr addrspace(1) %in.ten, 1, 0
  %s1 = insertvalue %State %s0, ptr addrspace(1) %in.twenty, 1, 1
  br label %loop
loop:
  %state = phi %State [ %s1, %entry ], [ %next, %loop ]
  call void @gc_poll()
  %cursors = extractvalue %State %state, 1
  %first = extractvalue %Pair %cursors, 0
  %word = load i64, ptr addrspace(1) %first
  call void @print(i64 %word)
  %second = extractvalue %State %state, 1, 1
  %half = insertvalue %Pair %cursors, ptr addrspace(1) %second, 0
  %turned = insertvalue %Pair %half, ptr addrspace(1) %first, 1
  %count = extractvalue %State %state, 0, 1
  %more = add i64 %count, 1
  %counted = insertvalue %State %state, i64 %more, 0, 1
  %moved = insertvalue %State %counted, %Pair %turned, 1
  %again = icmp ult i64 %more, 3
  %chosen = select i1 %again, %State %moved, %State %counted
  %next = freeze %State %chosen
  br i1 %again, label %loop, label %done
done:
  %rounds = extractvalue %State %next, 0, 1
  call void @print(i64 %rounds)
  %b0 = insertvalue %Pair poison, ptr addrspace(1) %ten, 0
  %b1 = insertvalue %Pair %b0, ptr addrspace(1) %twenty, 1
  %holder = call ptr addrspace(1) @gc_alloc(i32 2, i32 0)
  %fields = getelementptr i64, ptr addrspace(1) %holder, i64 1
  store %Pair %b1, ptr addrspace(1) %fields
  %loaded = load volatile %Pair, ptr addrspace(1) %fields
  call void @gc_poll()
  %swapped = invoke %Pair @swap(%Pair %loaded) to label %join unwind label %pad
pad:
  landingpad token cleanup
  br label %join
join:
  %result = phi %Pair [ %swapped, %done ], [ %b1, %pad ]
  call void @gc_poll()
  %object = extractvalue %Pair %result, 0
  %inside = getelementptr i64, ptr addrspace(1) %object, i64 1
  %last = load i64, ptr addrspace(1) %inside
  call void @print(i64 %last)
  %tag = extractvalue %State %next, 0, 0
  %wide = zext i8 %tag to i64
  call void @print(i64 %wide)
  ret void
}
