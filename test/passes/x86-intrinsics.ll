; RUN: %kernelc-opt -passes=x86-intrinsics %s | FileCheck %s

; A scalar form computes one lane, and keeps the others of its first operand.
; CHECK-LABEL: @least(
; CHECK: [[LESS:%.*]] = fcmp olt float
; CHECK-NEXT: [[LANE:%.*]] = select i1 [[LESS]]
; CHECK-NEXT: insertelement <4 x float> %x, float [[LANE]], i64 0
; CHECK-NEXT: ret
define <4 x float> @least(<4 x float> %x, <4 x float> %y) {
  %result = call <4 x float> @llvm.x86.sse.min.ss(<4 x float> %x, <4 x float> %y)
  ret <4 x float> %result
}

; What has no portable form stays for the checker.
; CHECK-LABEL: @clock(
; CHECK-NEXT: call i64 @llvm.x86.rdtsc()
define i64 @clock() {
  %ticks = call i64 @llvm.x86.rdtsc()
  ret i64 %ticks
}
