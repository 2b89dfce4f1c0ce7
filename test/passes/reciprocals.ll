; RUN: %kernelc-opt -passes=reciprocals %s | FileCheck %s

; An approximate division is cheaper than an exact reciprocal, and stays.
; CHECK: [[INVERSE:%.*]] = call float @llvm.nvvm.rcp.rn.f(float %x)
; CHECK-NEXT: fneg float [[INVERSE]]
; CHECK-NEXT: %rough = fdiv afn
; CHECK-NEXT: %twice = fdiv
define float @divides(float %x) {
  %exact = fdiv float -1.0, %x
  %rough = fdiv afn float -1.0, %exact
  %twice = fdiv float -2.0, %rough
  ret float %twice
}
