; A generator of Fibonacci numbers, and the three operations on it that Julia calls.

define ptr @fibonacci() presplitcoroutine {
entry:
  %promise = alloca i64
  %id = call token @llvm.coro.id(i32 8, ptr %promise, ptr null, ptr null)
  %needed = call i1 @llvm.coro.alloc(token %id)
  br i1 %needed, label %allocate, label %begin
allocate:
  %size = call i64 @llvm.coro.size.i64()
  %allocated = call ptr @malloc(i64 %size)
  br label %begin
begin:
  %memory = phi ptr [ null, %entry ], [ %allocated, %allocate ]
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %yield
yield:
  %current = phi i64 [ 1, %begin ], [ %next, %resumed ]
  %previous = phi i64 [ 0, %begin ], [ %current, %resumed ]
  store i64 %current, ptr %promise
  %reason = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %reason, label %suspended [ i8 0, label %resumed
                                        i8 1, label %destroyed ]
resumed:
  %next = add i64 %current, %previous
  br label %yield
destroyed:
  %freed = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %freed)
  br label %suspended
suspended:
  %ignored = call i1 @llvm.coro.end(ptr %frame, i1 false, token none)
  ret ptr %frame
}

define ptr @start() {
  %frame = call ptr @fibonacci()
  ret ptr %frame
}

define i64 @take(ptr %frame) {
  %promise = call ptr @llvm.coro.promise(ptr %frame, i32 8, i1 false)
  %value = load i64, ptr %promise
  call void @llvm.coro.resume(ptr %frame)
  ret i64 %value
}

define void @finish(ptr %frame) {
  call void @llvm.coro.destroy(ptr %frame)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)
declare token @llvm.coro.id(i32, ptr, ptr, ptr)
declare i1 @llvm.coro.alloc(token)
declare i64 @llvm.coro.size.i64()
declare ptr @llvm.coro.begin(token, ptr)
declare i8 @llvm.coro.suspend(token, i1)
declare ptr @llvm.coro.free(token, ptr)
declare i1 @llvm.coro.end(ptr, i1, token)
declare ptr @llvm.coro.promise(ptr, i32, i1)
declare void @llvm.coro.resume(ptr)
declare void @llvm.coro.destroy(ptr)
