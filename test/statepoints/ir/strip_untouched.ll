; PASSES: rust-strip-gc-deref
; PASSES: rust-rewrite-statepoints

; CHECK: define i64 @f(ptr addrspace(1) noalias dereferenceable(8) %p) #0 gc "erlang"
; CHECK-NEXT: !invariant.load
; CHECK: attributes #0 = { nofree }
define i64 @f(ptr addrspace(1) noalias dereferenceable(8) %p) nofree gc "erlang" {
  %value = load i64, ptr addrspace(1) %p, !invariant.load !{}
  ret i64 %value
}
