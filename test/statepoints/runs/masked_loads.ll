; The lanes that are not loaded may be derived, or undefined.
; PRINTS: 43
; PRINTS: 43
; PRINTS: 43
; PRINTS: 43

declare <4 x ptr addrspace(1)> @llvm.masked.load.v4p1.p1(ptr addrspace(1), i32, <4 x i1>, <4 x ptr addrspace(1)>)
declare <4 x ptr addrspace(1)> @llvm.masked.gather.v4p1.v4p1(<4 x ptr addrspace(1)>, i32, <4 x i1>, <4 x ptr addrspace(1)>)

define void @program() gc "statepoint-example" {
  %p = call ptr addrspace(1) @gc_alloc(i32 4, i32 1)
  %d = getelementptr i64, ptr addrspace(1) %p, i64 5
  store i64 43, ptr addrspace(1) %d
  %second = getelementptr i64, ptr addrspace(1) %p, i64 2
  store ptr addrspace(1) %p, ptr addrspace(1) %second
  call void @read(ptr addrspace(1) %p, <4 x i1> <i1 0, i1 1, i1 1, i1 0>)
  ret void
}

define void @read(ptr addrspace(1) %p, <4 x i1> %mask) gc "statepoint-example" {
  %first = getelementptr i64, ptr addrspace(1) %p, i64 1
  %fields = getelementptr i64, ptr addrspace(1) %p, <4 x i64> <i64 1, i64 2, i64 3, i64 4>
  %derived = getelementptr i64, ptr addrspace(1) %p, <4 x i64> <i64 5, i64 5, i64 5, i64 5>
  %loaded = call <4 x ptr addrspace(1)> @llvm.masked.load.v4p1.p1(ptr addrspace(1) %first, i32 8, <4 x i1> %mask, <4 x ptr addrspace(1)> %derived)
  %gathered = call <4 x ptr addrspace(1)> @llvm.masked.gather.v4p1.v4p1(<4 x ptr addrspace(1)> %fields, i32 8, <4 x i1> %mask, <4 x ptr addrspace(1)> %derived)
  %partial = call <4 x ptr addrspace(1)> @llvm.masked.load.v4p1.p1(ptr addrspace(1) %first, i32 8, <4 x i1> %mask, <4 x ptr addrspace(1)> poison)
  call void @gc_poll()
  %loaded.lane = extractelement <4 x ptr addrspace(1)> %loaded, i32 0
  %loaded.word = load i64, ptr addrspace(1) %loaded.lane
  call void @print(i64 %loaded.word)
  %gathered.lane = extractelement <4 x ptr addrspace(1)> %gathered, i32 3
  %gathered.word = load i64, ptr addrspace(1) %gathered.lane
  call void @print(i64 %gathered.word)
  %inside = getelementptr i64, <4 x ptr addrspace(1)> %loaded, i64 5
  %inside.lane = extractelement <4 x ptr addrspace(1)> %inside, i32 1
  %inside.word = load i64, ptr addrspace(1) %inside.lane
  call void @print(i64 %inside.word)
  %within = getelementptr i64, <4 x ptr addrspace(1)> %partial, i64 5
  %within.lane = extractelement <4 x ptr addrspace(1)> %within, i32 1
  %within.word = load i64, ptr addrspace(1) %within.lane
  call void @print(i64 %within.word)
  ret void
}
