; PASSES: rust-rewrite-statepoints

target triple = "x86_64-unknown-linux-gnu"

declare i64 @strlen(ptr)
declare ptr addrspace(1) @malloc(i64)
declare void @qsort(ptr, i64, i64, ptr)

; CHECK-LABEL: @calls(
; CHECK-NEXT: call i64 @strlen
; CHECK-NEXT: gc.statepoint{{.*}} @malloc
; CHECK-NEXT: gc.statepoint{{.*}} @qsort
define void @calls(ptr %text, ptr %compare) gc "statepoint-example" {
  %length = call i64 @strlen(ptr %text)
  call ptr addrspace(1) @malloc(i64 8)
  call void @qsort(ptr %text, i64 %length, i64 1, ptr %compare)
  ret void
}
