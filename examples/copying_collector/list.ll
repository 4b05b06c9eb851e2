; Builds the list 1, 2, ..., 200, reverses it in place, and prints the sum of each value times its
; position. A cell is a header, the next cell at offset 8 and the value at offset 16.

declare ptr addrspace(1) @gc_alloc(i32, i32)
declare void @gc_poll()
declare void @print(i64) "gc-leaf-function"

define ptr addrspace(1) @count_up_to(i64 %n) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %smaller, %loop ]
  %tail = phi ptr addrspace(1) [ null, %entry ], [ %cell, %loop ]
  %cell = call ptr addrspace(1) @gc_alloc(i32 1, i32 1)
  %next = getelementptr i8, ptr addrspace(1) %cell, i64 8
  %value = getelementptr i8, ptr addrspace(1) %cell, i64 16
  store ptr addrspace(1) %tail, ptr addrspace(1) %next
  store i64 %i, ptr addrspace(1) %value
  %smaller = sub i64 %i, 1
  %more = icmp ne i64 %smaller, 0
  br i1 %more, label %loop, label %done
done:
  ret ptr addrspace(1) %cell
}

define ptr addrspace(1) @reverse(ptr addrspace(1) %list) gc "statepoint-example" {
entry:
  br label %loop
loop:
  %cell = phi ptr addrspace(1) [ %list, %entry ], [ %rest, %loop ]
  %reversed = phi ptr addrspace(1) [ null, %entry ], [ %cell, %loop ]
  %next = getelementptr i8, ptr addrspace(1) %cell, i64 8
  %rest = load ptr addrspace(1), ptr addrspace(1) %next
  call void @gc_poll()
  store ptr addrspace(1) %reversed, ptr addrspace(1) %next
  %more = icmp ne ptr addrspace(1) %rest, null
  br i1 %more, label %loop, label %done
done:
  ret ptr addrspace(1) %cell
}

; The loop holds only a pointer into the middle of a cell, so the pass has to find the cell.
define i64 @weighted_sum(ptr addrspace(1) %list) gc "statepoint-example" {
entry:
  %first = getelementptr i8, ptr addrspace(1) %list, i64 16
  br label %loop
loop:
  %value = phi ptr addrspace(1) [ %first, %entry ], [ %following, %loop ]
  %position = phi i64 [ 1, %entry ], [ %later, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %total, %loop ]
  call void @gc_poll()
  %number = load i64, ptr addrspace(1) %value
  %term = mul i64 %number, %position
  %total = add i64 %sum, %term
  %later = add i64 %position, 1
  %next = getelementptr i8, ptr addrspace(1) %value, i64 -8
  %rest = load ptr addrspace(1), ptr addrspace(1) %next
  %following = getelementptr i8, ptr addrspace(1) %rest, i64 16
  %more = icmp ne ptr addrspace(1) %rest, null
  br i1 %more, label %loop, label %done
done:
  ret i64 %total
}

define void @program() gc "statepoint-example" {
  %list = call ptr addrspace(1) @count_up_to(i64 200)
  %reversed = call ptr addrspace(1) @reverse(ptr addrspace(1) %list)
  %sum = call i64 @weighted_sum(ptr addrspace(1) %reversed)
  call void @print(i64 %sum)
  ret void
}
