; Intrinsics that rearrange lanes rearrange the bases too.
; PRINTS: 7
; PRINTS: 9
; PRINTS: 9

declare <4 x ptr addrspace(1)> @llvm.experimental.vector.reverse.v4p1(<4 x ptr addrspace(1)>)
declare <4 x ptr addrspace(1)> @llvm.experimental.vector.splice.v4p1(<4 x ptr addrspace(1)>, <4 x ptr addrspace(1)>, i32)
declare <4 x ptr addrspace(1)> @llvm.vector.insert.v4p1.v2p1(<4 x ptr addrspace(1)>, <2 x ptr addrspace(1)>, i64)

define void @program() gc "statepoint-example" {
  %p = call ptr addrspace(1) @gc_alloc(i32 0, i32 1)
  %q = call ptr addrspace(1) @gc_alloc(i32 0, i32 2)
  %d = getelementptr i64, ptr addrspace(1) %p, i64 1
  %e = getelementptr i64, ptr addrspace(1) %q, i64 2
  store i64 7, ptr addrspace(1) %d
  store i64 9, ptr addrspace(1) %e
  %one = insertelement <2 x ptr addrspace(1)> poison, ptr addrspace(1) %d, i32 0
  %two = insertelement <2 x ptr addrspace(1)> %one, ptr addrspace(1) %e, i32 1
  %wide = call <4 x ptr addrspace(1)> @llvm.vector.insert.v4p1.v2p1(<4 x ptr addrspace(1)> poison, <2 x ptr addrspace(1)> %two, i64 2)
  %reversed = call <4 x ptr addrspace(1)> @llvm.experimental.vector.reverse.v4p1(<4 x ptr addrspace(1)> %wide)
  %spliced = call <4 x ptr addrspace(1)> @llvm.experimental.vector.splice.v4p1(<4 x ptr addrspace(1)> %wide, <4 x ptr addrspace(1)> %reversed, i32 1)
  call void @gc_poll()
  %wide.lane = extractelement <4 x ptr addrspace(1)> %wide, i32 2
  %wide.word = load i64, ptr addrspace(1) %wide.lane
  call void @print(i64 %wide.word)
  %reversed.lane = extractelement <4 x ptr addrspace(1)> %reversed, i32 0
  %reversed.word = load i64, ptr addrspace(1) %reversed.lane
  call void @print(i64 %reversed.word)
  %spliced.lane = extractelement <4 x ptr addrspace(1)> %spliced, i32 3
  %spliced.word = load i64, ptr addrspace(1) %spliced.lane
  call void @print(i64 %spliced.word)
  ret void
}
