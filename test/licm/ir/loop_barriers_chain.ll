; PASSES: function(rust-loop-barriers)
; A chain of loads moves above a test that says nothing about them. The tests that do say
; something are in loop_barriers.ll.
; LLVM 22 DIFFERS: it trusts `!dereferenceable` only after the load that has it, so nothing moves.

declare void @julia.write_barrier(ptr addrspace(10), ...) memory(inaccessiblemem: readwrite)

; CHECK-LABEL: @behind_an_unrelated_test(
; CHECK: %parent = load
; CHECK: loop:
; CHECK-NOT: @julia.write_barrier
define void @behind_an_unrelated_test(ptr addrspace(10) align 8 dereferenceable(16) %owner, ptr addrspace(10) %child, i1 %other) {
top:
  %passes = xor i1 %other, true
  br label %loop
loop:
  br i1 %passes, label %store, label %exit
store:
  %inner = load ptr addrspace(10), ptr addrspace(10) %owner, !nonnull !0, !dereferenceable !1, !align !1
  %parent = load ptr addrspace(10), ptr addrspace(10) %inner, !nonnull !0, !dereferenceable !1, !align !1
  call void (ptr addrspace(10), ...) @julia.write_barrier(ptr addrspace(10) %parent, ptr addrspace(10) %child)
  br label %loop
exit:
  ret void
}

!0 = !{}
!1 = !{i64 8}
