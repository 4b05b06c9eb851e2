; The lanes that a shuffle leaves poison would be whatever was in the register.
; PRINTS: 2

define void @program() gc "statepoint-example" {
  %p = call ptr addrspace(1) @gc_alloc(i32 4, i32 4)
  %d = getelementptr i64, ptr addrspace(1) %p, i64 5
  store <4 x i64> <i64 1, i64 2, i64 3, i64 4>, ptr addrspace(1) %d, align 8
  %f = getelementptr i64, ptr addrspace(1) %p, i64 1
  store ptr addrspace(1) %p, ptr addrspace(1) %f
  call void @widen(ptr addrspace(1) %p)
  ret void
}

define void @widen(ptr addrspace(1) %p) gc "statepoint-example" {
  %f = getelementptr i64, ptr addrspace(1) %p, i64 1
  %d = getelementptr i64, ptr addrspace(1) %p, i64 5
  %v = load <2 x ptr addrspace(1)>, ptr addrspace(1) %f, align 8
  %n = load volatile <4 x i64>, ptr addrspace(1) %d, align 8
  %w = shufflevector <2 x ptr addrspace(1)> %v, <2 x ptr addrspace(1)> poison, <4 x i32> <i32 0, i32 1, i32 poison, i32 poison>
  call void @dirty() "gc-leaf-function"
  call void @gc_poll()
  %inside = getelementptr i64, <4 x ptr addrspace(1)> %w, i64 6
  %inside.lane = extractelement <4 x ptr addrspace(1)> %inside, i32 0
  %inside.word = load i64, ptr addrspace(1) %inside.lane
  call void @print(i64 %inside.word)
  ret void
}

define void @dirty() {
  ret void
}
