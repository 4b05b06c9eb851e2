; PASSES: rust-coro-cleanup
; A noop coroutine that escapes is one constant frame, shared by the whole module.

; CHECK: %NoopCoro.Frame = type { ptr, ptr }
; CHECK: @NoopCoro.Frame.Const = private constant %NoopCoro.Frame { ptr @__NoopCoro_ResumeDestroy, ptr @__NoopCoro_ResumeDestroy }, no_sanitize_address, no_sanitize_hwaddress
; CHECK-NOT: constant

; CHECK-LABEL: define ptr @returned(
; CHECK-NEXT: ret ptr @NoopCoro.Frame.Const
define ptr @returned() {
  %frame = call ptr @llvm.coro.noop()
  ret ptr %frame
}

; The resume function is an argument here, and the call is no resumption.
; CHECK-LABEL: define void @passed_on(
; CHECK: call void @use(ptr
define void @passed_on() {
  %frame = call ptr @llvm.coro.noop()
  %resume = call ptr @llvm.coro.subfn.addr(ptr %frame, i8 0)
  call void @use(ptr %resume)
  ret void
}

; CHECK-LABEL: define void @perhaps_another(
; CHECK: select i1 %which, ptr @NoopCoro.Frame.Const, ptr %other
; CHECK: call fastcc void %
define void @perhaps_another(i1 %which, ptr %other) {
  %frame = call ptr @llvm.coro.noop()
  %either = select i1 %which, ptr %frame, ptr %other
  %resume = call ptr @llvm.coro.subfn.addr(ptr %either, i8 0)
  call fastcc void %resume(ptr %either)
  ret void
}

; CHECK: define internal fastcc void @__NoopCoro_ResumeDestroy(ptr %0) #[[DEFAULTS:[0-9]+]] !dbg ![[INFO:[0-9]+]] {
; CHECK-NEXT: entry:
; CHECK-NEXT: ret void
; CHECK-NOT: define
; CHECK: attributes #[[DEFAULTS]] = { "frame-pointer"="all" }
; CHECK: ![[INFO]] = distinct !DISubprogram(name: "__NoopCoro_ResumeDestroy", {{.*}} flags: DIFlagArtificial, spFlags: DISPFlagDefinition, unit: !0

declare void @use(ptr)
declare ptr @llvm.coro.noop()
declare ptr @llvm.coro.subfn.addr(ptr, i8)

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2, !3}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "noop.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = !{i32 7, !"frame-pointer", i32 2}
