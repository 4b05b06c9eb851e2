; PASSES: rust-strip-gc-deref
; PASSES: rust-rewrite-statepoints
; One function with a statepoint collector is enough for all the others to be stripped.

declare void @poll()
define void @collected() gc "statepoint-example" {
  call void @poll()
  ret void
}

; CHECK: declare nonnull ptr addrspace(1) @callee(ptr addrspace(1) align 8, ptr nocapture, i8 signext) #[[NOUNWIND:[0-9]+]]
declare noalias nonnull dereferenceable(8) ptr addrspace(1) @callee(ptr addrspace(1) align 8 dereferenceable_or_null(8) readonly, ptr nocapture nofree writeonly, i8 signext) nofree nosync nounwind memory(argmem: readwrite)

; CHECK: declare ptr @llvm.invariant.start.p1(i64 immarg, ptr addrspace(1) nocapture) #[[INTRINSIC:[0-9]+]]
declare ptr @llvm.invariant.start.p1(i64, ptr addrspace(1))

; CHECK-LABEL: define void @bystander(ptr addrspace(1) %p) {
; CHECK-NEXT: %made = call ptr addrspace(1) @callee(ptr addrspace(1) noundef %p, ptr poison, i8 signext 0)
; CHECK-NEXT: load ptr addrspace(1), ptr addrspace(1) %p, align 8, !tbaa ![[OLD:[0-9]+]], !nonnull !{{[0-9]+$}}
; CHECK-NEXT: load i64, ptr addrspace(1) %p, align 8, !tbaa ![[NEW:[0-9]+]]{{$}}
; CHECK-NEXT: store i64 0, ptr addrspace(1) %p, align 8, !tbaa ![[NEW]]{{$}}
define void @bystander(ptr addrspace(1) noalias readnone dereferenceable(16) %p) {
  %handle = call ptr @llvm.invariant.start.p1(i64 8, ptr addrspace(1) %p)
  %made = call dereferenceable(8) ptr addrspace(1) @callee(ptr addrspace(1) noundef dereferenceable(8) %p, ptr noalias %handle, i8 signext 0)
  %a = load ptr addrspace(1), ptr addrspace(1) %p, align 8, !tbaa !0, !nonnull !3, !invariant.load !3, !dereferenceable !4
  %b = load i64, ptr addrspace(1) %p, align 8, !tbaa !5
  store i64 0, ptr addrspace(1) %p, align 8, !tbaa !7, !invariant.group !3
  ret void
}

; CHECK-DAG: attributes #[[NOUNWIND]] = { nounwind }
; CHECK-DAG: attributes #[[INTRINSIC]] = { {{.*}}nofree nosync{{.*}} memory(argmem: readwrite) }
; CHECK-DAG: ![[OLD]] = !{!{{[0-9]+}}, !{{[0-9]+}}, i64 0}
; CHECK-DAG: ![[NEW]] = !{!{{[0-9]+}}, !{{[0-9]+}}, i64 0, i64 8}
!0 = !{!1, !1, i64 0, i64 1}
!1 = !{!"field", !2}
!2 = !{!"root"}
!3 = !{}
!4 = !{i64 8}
!5 = !{!6, !6, i64 0, i64 8, i64 1}
!6 = !{!2, i64 8, !"word"}
!7 = !{!6, !6, i64 0, i64 8}
