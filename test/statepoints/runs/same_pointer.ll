; An intrinsic that returns its argument returns a derived pointer if it is given one.
; PRINTS: 43
; PRINTS: 43

declare ptr addrspace(1) @llvm.ptr.annotation.p1.p0(ptr addrspace(1), ptr, ptr, i32, ptr)
declare ptr addrspace(1) @llvm.launder.invariant.group.p1(ptr addrspace(1))

define void @program() gc "statepoint-example" {
  %p = call ptr addrspace(1) @gc_alloc(i32 0, i32 1)
  %d = getelementptr i64, ptr addrspace(1) %p, i64 1
  store i64 43, ptr addrspace(1) %d
  %annotated = call ptr addrspace(1) @llvm.ptr.annotation.p1.p0(ptr addrspace(1) %d, ptr null, ptr null, i32 0, ptr null)
  %laundered = call ptr addrspace(1) @llvm.launder.invariant.group.p1(ptr addrspace(1) %d)
  call void @gc_poll()
  %v = load i64, ptr addrspace(1) %annotated
  call void @print(i64 %v)
  %w = load i64, ptr addrspace(1) %laundered
  call void @print(i64 %w)
  ret void
}
