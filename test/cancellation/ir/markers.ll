; What becomes of a marker in each kind of loop.
; PASSES: function(rust-place-markers,rust-strip-mine)

declare void @rustlowering.loop(i32)
declare void @rustlowering.entry(i32)
declare void @other()

; CHECK-LABEL: @pure(
; CHECK: call void @rustlowering.zone(i32 2)
; CHECK: loop:
; CHECK-NOT: call
; CHECK: ret
define i64 @pure(i64 %n) "rustlowering.cancellation" {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  call void @rustlowering.loop(i32 2)
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret i64 %i
}

; A collection could not find the references that it loads.
; CHECK-LABEL: @chases(
; CHECK-NOT: zone
; CHECK: call void @rustlowering.loop(i32 2)
; CHECK-NEXT: br i1 %done
define void @chases(ptr addrspace(10) %first) "rustlowering.cancellation" {
entry:
  br label %loop
loop:
  %link = phi ptr addrspace(10) [%first, %entry], [%next, %loop]
  call void @rustlowering.loop(i32 2)
  %next = load ptr addrspace(10), ptr addrspace(10) %link
  %done = icmp eq ptr addrspace(10) %next, null
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @counted(
; CHECK: strip:
; CHECK: loop:
; CHECK-NOT: call
; CHECK: label %strip.done, label %loop
; CHECK: strip.next:
; CHECK: call void @rustlowering.poll(i32 2)
; CHECK-NEXT: sub i64 %{{.*}}, 16384
; CHECK-NEXT: br label %strip
define void @counted(ptr %p, i64 %n) "rustlowering.cancellation" {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  call void @rustlowering.loop(i32 2)
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; What follows the marker takes the next item, which must reach the body.
; CHECK-LABEL: @takes_next(
; CHECK: store i64 %i, ptr %p
; CHECK-NEXT: call void @rustlowering.poll(i32 2)
; CHECK-NEXT: store i64 %i, ptr %source
; CHECK-NOT: call
; CHECK: ret
define void @takes_next(ptr %p, ptr %source, i64 %n) "rustlowering.cancellation" {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  store i64 %i, ptr %p
  call void @rustlowering.loop(i32 2)
  store i64 %i, ptr %source
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @short(
; CHECK-NOT: call
; CHECK: ret
define void @short(ptr %p) "rustlowering.cancellation" {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  call void @rustlowering.loop(i32 2)
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 16
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A catch block may read what the volatile store writes, so the poll stays where inference saw it.
; CHECK-LABEL: @in_a_try(
; CHECK: call void @rustlowering.poll(i32 2)
; CHECK-NEXT: store volatile
; CHECK-NOT: call
; CHECK: ret
define void @in_a_try(ptr %p, i64 %n) "rustlowering.cancellation" {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  call void @rustlowering.loop(i32 2)
  store volatile i64 %i, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; Someone else's loop with side effects is not interrupted, before or after a marker.
; CHECK-LABEL: @not_ours(
; CHECK: call void @rustlowering.entry
; CHECK-NOT: call
; CHECK: ret
define void @not_ours(ptr %p, i64 %n) "rustlowering.cancellation" {
entry:
  call void @rustlowering.entry(i32 2)
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  call void @rustlowering.entry(i32 2)
  store i64 %i, ptr %p
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
