; RUN: %kernelc-opt -passes=early-loads %s | FileCheck %s

; The second load passes the branch. The guarded one stays, and so does one that the store may change.
; CHECK-LABEL: @filters(
; CHECK: %x = load
; CHECK: %second = getelementptr
; CHECK-NEXT: %y = load
; CHECK-NEXT: br i1 %passes
; CHECK: %guarded = load
; CHECK: join:
; CHECK-NEXT: %written = load
define void @filters(ptr %a, ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %k = phi i64 [ 0, %entry ], [ %next, %join ]
  %first = getelementptr float, ptr %a, i64 %k
  %x = load float, ptr %first, !invariant.load !{}
  %passes = fcmp ogt float %x, 0.0
  br i1 %passes, label %keep, label %join
keep:
  %guarded = load float, ptr %a, !invariant.load !{}
  store float %guarded, ptr %out
  br label %join
join:
  %second = getelementptr float, ptr %first, i64 1
  %y = load float, ptr %second, !invariant.load !{}
  %written = load float, ptr %out
  %next = add i64 %k, 2
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Loads pass a division, as far as there are registers for them.
; CHECK-LABEL: @divides(
; CHECK: %x = load
; CHECK-NEXT: %y = load
; CHECK-NEXT: fdiv
; CHECK-NEXT: %z = load
define void @divides(ptr %a, ptr %b, ptr %c, float %d, i1 %more) {
entry:
  br label %loop
loop:
  %x = load <8 x float>, ptr %a
  %share = fdiv float 1.0, %d
  %y = load <8 x float>, ptr %b
  %z = load float, ptr %c
  br i1 %more, label %loop, label %done
done:
  ret void
}

; What lies behind the end of a search may not exist.
; CHECK-LABEL: @searches(
; CHECK: rest:
; CHECK-NEXT: %y = load
define void @searches(ptr %a, ptr %b) {
entry:
  br label %loop
loop:
  %x = load i1, ptr %a, !invariant.load !{}
  br i1 %x, label %done, label %rest
rest:
  %y = load i1, ptr %b, !invariant.load !{}
  br i1 %y, label %done, label %loop
done:
  ret void
}
