; PASSES: rust-coro-cleanup
; The frame is the memory given, the allocation is needed, and the branch on it is folded away.

; CHECK-LABEL: define void @split(
; CHECK-NEXT: entry:
; CHECK-NEXT: %memory = call ptr @malloc(i64 32)
; CHECK-NEXT: call void @use(ptr %memory)
; CHECK-NEXT: call void @free(ptr %memory)
; CHECK-NEXT: ret void
define void @split() {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %needed = call i1 @llvm.coro.alloc(token %id)
  br i1 %needed, label %allocate, label %begin
allocate:
  %memory = call ptr @malloc(i64 32)
  br label %begin
begin:
  %given = phi ptr [ null, %entry ], [ %memory, %allocate ]
  %frame = call ptr @llvm.coro.begin(token %id, ptr %given)
  call void @use(ptr %frame)
  %freed = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %freed)
  ret void
}

; CHECK-LABEL: define ptr @custom(
; CHECK-NEXT: ret ptr %memory
define ptr @custom(ptr %memory) {
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin.custom.abi(token %id, ptr %memory, i32 0)
  ret ptr %frame
}

; CHECK-LABEL: define ptr @destroy_function(
; CHECK-NEXT: %1 = getelementptr inbounds { ptr, ptr }, ptr %frame, i32 0, i32 1
; CHECK-NEXT: %2 = load ptr, ptr %1
; CHECK-NEXT: ret ptr %2
define ptr @destroy_function(ptr %frame) {
  %address = call ptr @llvm.coro.subfn.addr(ptr %frame, i8 1)
  ret ptr %address
}

; A function with nothing to lower is not simplified.
; CHECK-LABEL: define void @bystander(
; CHECK-NEXT: br label %next
define void @bystander() {
  br label %next
next:
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare void @use(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare ptr @llvm.coro.begin(token, ptr)
declare ptr @llvm.coro.begin.custom.abi(token, ptr, i32)
declare ptr @llvm.coro.free(token, ptr)
declare ptr @llvm.coro.subfn.addr(ptr, i8)
