; Inserts the keys 37i mod 211, for i from 1 to 210, into a search tree, and prints the sum of each
; key times its rank. A node is a header, two children at offsets 8 and 16, and the key at 24.

declare ptr addrspace(1) @gc_alloc(i32, i32)
declare void @gc_poll()
declare void @print(i64) "gc-leaf-function"

; `%link` points at a child field of one node or another while the new node is allocated.
define void @insert(ptr addrspace(1) %holder, i64 %key) gc "statepoint-example" {
entry:
  %root = getelementptr i8, ptr addrspace(1) %holder, i64 8
  br label %look
look:
  %link = phi ptr addrspace(1) [ %root, %entry ], [ %side, %descend ]
  %node = load ptr addrspace(1), ptr addrspace(1) %link
  %is_free = icmp eq ptr addrspace(1) %node, null
  br i1 %is_free, label %attach, label %descend
descend:
  %left = getelementptr i8, ptr addrspace(1) %node, i64 8
  %right = getelementptr i8, ptr addrspace(1) %node, i64 16
  %key_field = getelementptr i8, ptr addrspace(1) %node, i64 24
  %other = load i64, ptr addrspace(1) %key_field
  %is_less = icmp slt i64 %key, %other
  %side = select i1 %is_less, ptr addrspace(1) %left, ptr addrspace(1) %right
  br label %look
attach:
  %leaf = call ptr addrspace(1) @gc_alloc(i32 2, i32 1)
  %leaf_key = getelementptr i8, ptr addrspace(1) %leaf, i64 24
  store i64 %key, ptr addrspace(1) %leaf_key
  store ptr addrspace(1) %leaf, ptr addrspace(1) %link
  ret void
}

; Visits the keys in order. `%tally` is an object that holds the rank so far and the sum.
define void @visit(ptr addrspace(1) %node, ptr addrspace(1) %tally) gc "statepoint-example" {
entry:
  %is_empty = icmp eq ptr addrspace(1) %node, null
  br i1 %is_empty, label %done, label %inner
inner:
  %children = getelementptr i8, ptr addrspace(1) %node, i64 8
  %both = load <2 x ptr addrspace(1)>, ptr addrspace(1) %children, align 8
  %key_field = getelementptr i8, ptr addrspace(1) %node, i64 24
  %rank_field = getelementptr i8, ptr addrspace(1) %tally, i64 8
  %sum_field = getelementptr i8, ptr addrspace(1) %tally, i64 16
  %left = extractelement <2 x ptr addrspace(1)> %both, i32 0
  call void @visit(ptr addrspace(1) %left, ptr addrspace(1) %tally)
  call void @gc_poll()
  %key = load i64, ptr addrspace(1) %key_field
  %earlier = load i64, ptr addrspace(1) %rank_field
  %rank = add i64 %earlier, 1
  store i64 %rank, ptr addrspace(1) %rank_field
  %term = mul i64 %key, %rank
  %sum = load i64, ptr addrspace(1) %sum_field
  %total = add i64 %sum, %term
  store i64 %total, ptr addrspace(1) %sum_field
  %right = extractelement <2 x ptr addrspace(1)> %both, i32 1
  call void @visit(ptr addrspace(1) %right, ptr addrspace(1) %tally)
  br label %done
done:
  ret void
}

define void @program() gc "statepoint-example" {
entry:
  %holder = call ptr addrspace(1) @gc_alloc(i32 1, i32 0)
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %multiple = mul i64 %i, 37
  %key = urem i64 %multiple, 211
  call void @insert(ptr addrspace(1) %holder, i64 %key)
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 211
  br i1 %more, label %loop, label %report
report:
  %tally = call ptr addrspace(1) @gc_alloc(i32 0, i32 2)
  %root_field = getelementptr i8, ptr addrspace(1) %holder, i64 8
  %root = load ptr addrspace(1), ptr addrspace(1) %root_field
  call void @visit(ptr addrspace(1) %root, ptr addrspace(1) %tally)
  %sum_field = getelementptr i8, ptr addrspace(1) %tally, i64 16
  %sum = load i64, ptr addrspace(1) %sum_field
  call void @print(i64 %sum)
  ret void
}
