; RUN: %kernelc-opt -passes=unroll %s | FileCheck %s

; Copies of 16, 8, 4 and 2 iterations come before the loop itself.
; CHECK-LABEL: define ptx_kernel void @add_up(
; CHECK-COUNT-31: fadd float
; CHECK-NOT: fadd float
define ptx_kernel void @add_up(ptr %terms, i64 %count) {
start:
  br label %loop
loop:
  %index = phi i64 [ 0, %start ], [ %next, %loop ]
  %before = phi float [ 0.0, %start ], [ %after, %loop ]
  %place = getelementptr float, ptr %terms, i64 %index
  %term = load float, ptr %place
  %after = fadd float %before, %term
  %next = add nuw i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  store float %after, ptr %terms
  ret void
}
