; RUN: %kernelc-opt -passes=bit-counts %s | FileCheck %s

; The loop runs once even for zero.
; CHECK-LABEL: @counts(
; CHECK: [[SET:%.*]] = call i64 @llvm.ctpop.i64(i64 %x)
; CHECK-NEXT: [[ITERATIONS:%.*]] = call i64 @llvm.umax.i64(i64 [[SET]], i64 1)
; CHECK: phi i64 [ [[ITERATIONS]], %entry ], [ [[FEWER:%.*]], %loop ]
; CHECK: [[IS_DONE:%.*]] = icmp eq i64 [[FEWER]], 0
; CHECK-NEXT: br i1 [[IS_DONE]], label %done, label %loop
define i32 @counts(i64 %x) {
entry:
  br label %loop
loop:
  %bits = phi i64 [ %x, %entry ], [ %rest, %loop ]
  %count = phi i32 [ 0, %entry ], [ %more, %loop ]
  %below = add i64 %bits, -1
  %rest = and i64 %below, %bits
  %more = add i32 %count, 1
  %is_done = icmp eq i64 %rest, 0
  br i1 %is_done, label %done, label %loop
done:
  ret i32 %more
}

; A loop that does something for each bit must stay, and would only get longer.
; CHECK-LABEL: @visits(
; CHECK-NOT: ctpop
; CHECK: ret i64
define i64 @visits(i64 %x) {
entry:
  br label %loop
loop:
  %bits = phi i64 [ %x, %entry ], [ %rest, %loop ]
  %sum = phi i64 [ 0, %entry ], [ %more, %loop ]
  %below = add i64 %bits, -1
  %rest = and i64 %below, %bits
  %more = add i64 %sum, %bits
  %is_done = icmp eq i64 %rest, 0
  br i1 %is_done, label %done, label %loop
done:
  ret i64 %more
}
