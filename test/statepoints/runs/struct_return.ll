; InstCombine sinks the extractvalue past the safepoint. The first result has no pointer at all.
; PRINTS: 0
; PRINTS: 5

define { ptr addrspace(1), i1 } @next(i1 %some) gc "statepoint-example" {
  %p = call ptr addrspace(1) @gc_alloc(i32 0, i32 1)
  %d = getelementptr i64, ptr addrspace(1) %p, i64 1
  store i64 5, ptr addrspace(1) %d
  br i1 %some, label %found, label %none
found:
  %result = insertvalue { ptr addrspace(1), i1 } { ptr addrspace(1) poison, i1 true }, ptr addrspace(1) %p, 0
  ret { ptr addrspace(1), i1 } %result
none:
  call i64 @litter() "gc-leaf-function"
  ret { ptr addrspace(1), i1 } { ptr addrspace(1) poison, i1 false }
}

define i64 @litter() {
  ret i64 12345
}

define i64 @take(i1 %some) gc "statepoint-example" {
  %t = call { ptr addrspace(1), i1 } @next(i1 %some)
  %p = extractvalue { ptr addrspace(1), i1 } %t, 0
  %ok = extractvalue { ptr addrspace(1), i1 } %t, 1
  call void @gc_poll()
  br i1 %ok, label %a, label %b
a:
  %d = getelementptr i64, ptr addrspace(1) %p, i64 1
  %v = load i64, ptr addrspace(1) %d
  ret i64 %v
b:
  ret i64 0
}

define void @program() gc "statepoint-example" {
  %none = call i64 @take(i1 false)
  call void @print(i64 %none)
  %some = call i64 @take(i1 true)
  call void @print(i64 %some)
  ret void
}
