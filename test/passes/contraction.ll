; RUN: %kernelc-opt -passes=contraction %s | FileCheck %s

; CHECK-LABEL: @allowed(
; CHECK: [[NEGATED:%.*]] = fneg float %a
; CHECK: call float @llvm.fma.f32(float [[NEGATED]], float %b, float %c)
define float @allowed(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %difference = fsub contract float %c, %product
  ret float %difference
}

; CHECK-LABEL: @forbidden(
; CHECK: %sum = fadd float %product, %c
define float @forbidden(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd contract float %product, %c
  ret float %sum
}

; What is not fused now loses its permission, or a later pass could fuse it in one entry and not in another.
; CHECK-LABEL: @across_a_loop(
; CHECK: %product = fmul float %a, %b
; CHECK: %sum = fadd float %before, %product
define void @across_a_loop(float %a, float %b) {
start:
  %product = fmul contract float %a, %b
  br label %loop
loop:
  %before = phi float [ 0.0, %start ], [ %sum, %loop ]
  %sum = fadd contract float %before, %product
  br label %loop
}

; The factors are frozen in place of the product, so the sum is still never poison.
; CHECK-LABEL: @frozen(
; CHECK: [[A:%.*]] = freeze float %a
; CHECK: [[B:%.*]] = freeze float %b
; CHECK: [[NEGATED:%.*]] = fneg float [[A]]
; CHECK: call float @llvm.fma.f32(float [[NEGATED]], float [[B]], float %c)
define float @frozen(float %a, float %b, float %c) {
  %product = fmul contract float %a, %b
  %negated = fneg float %product
  %term = freeze float %negated
  %sum = fadd contract float %c, %term
  ret float %sum
}
