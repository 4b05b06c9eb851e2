# A large function of a regular shape, for the test of the budget and for the benchmarks.

"A function into which the starts of `count` coroutines are inlined. It has two blocks for each."
function inlined_coroutines(count::Int)::String
    start(k) = """
        %id$k = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
        %needs$k = call i1 @llvm.coro.alloc(token %id$k)
        br i1 %needs$k, label %allocate$k, label %b$k
        allocate$k:
        %new$k = call ptr @malloc(i64 24)
        br label %b$k
        b$k:
        %memory$k = phi ptr [ null, %b$(k - 1) ], [ %new$k, %allocate$k ]
        %frame$k = call ptr @llvm.coro.begin(token %id$k, ptr %memory$k)
        %resume$k = call ptr @llvm.coro.subfn.addr(ptr %frame$k, i8 0)
        call fastcc void %resume$k(ptr %frame$k)
        """
    return """
        declare token @llvm.coro.id(i32, ptr, ptr, ptr)
        declare i1 @llvm.coro.alloc(token)
        declare ptr @llvm.coro.begin(token, ptr)
        declare ptr @llvm.coro.subfn.addr(ptr, i8)
        declare ptr @malloc(i64)
        define void @f() {
        b0:
        $(join(start.(1:count)))ret void
        }"""
end
