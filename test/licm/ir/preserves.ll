; PASSES: function(loop(rust-licm))
; PASSES: function(loop-mssa(rust-licm),verify<memoryssa>,verify<scalar-evolution>)

declare token @llvm.julia.gc_preserve_begin(...)
declare void @llvm.julia.gc_preserve_end(token)
declare ptr addrspace(10) @next()
declare i1 @test()

; CHECK-LABEL: @endless(
; CHECK: gc_preserve_begin
; CHECK: loop:
; CHECK-NEXT: br label %loop
define void @endless(ptr addrspace(10) %object) {
top:
  br label %loop
loop:
  %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %object)
  call void @llvm.julia.gc_preserve_end(token %token)
  br label %loop
}

; CHECK-LABEL: @varying_object(
; CHECK: loop:
; CHECK: gc_preserve_begin
; CHECK-NEXT: gc_preserve_end
define void @varying_object() {
top:
  br label %loop
loop:
  %object = call ptr addrspace(10) @next()
  %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %object)
  call void @llvm.julia.gc_preserve_end(token %token)
  br label %loop
}

; CHECK-LABEL: @left_from_inside_the_region(
; CHECK: gc_preserve_begin
; CHECK: loop:
; CHECK-NOT: gc_preserve
; CHECK: inside:
; CHECK-NEXT: call i1 @test()
; CHECK-NEXT: gc_preserve_end
; CHECK: outside:
; CHECK-NEXT: gc_preserve_end
define void @left_from_inside_the_region(ptr addrspace(10) %object, i1 %a, i1 %b) {
top:
  br label %loop
loop:
  %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %object)
  br i1 %a, label %inside, label %latch
latch:
  call void @llvm.julia.gc_preserve_end(token %token)
  br i1 %b, label %outside, label %loop
inside:
  %needs_object = call i1 @test()
  call void @llvm.julia.gc_preserve_end(token %token)
  ret void
outside:
  ret void
}

; CHECK-LABEL: @exit_leaves_both_loops(
; CHECK: outer:
; CHECK: gc_preserve_begin
; CHECK: inner:
; CHECK-NOT: gc_preserve
; CHECK: continue:
; CHECK-NEXT: gc_preserve_end
; CHECK: found:
; CHECK-NEXT: ret void
define void @exit_leaves_both_loops() {
top:
  br label %outer
outer:
  %object = call ptr addrspace(10) @next()
  br label %inner
inner:
  %token = call token (...) @llvm.julia.gc_preserve_begin(ptr addrspace(10) %object)
  %hit = call i1 @test()
  call void @llvm.julia.gc_preserve_end(token %token)
  br i1 %hit, label %found, label %latch
latch:
  %more = call i1 @test()
  br i1 %more, label %inner, label %continue
continue:
  br label %outer
found:
  ret void
}
