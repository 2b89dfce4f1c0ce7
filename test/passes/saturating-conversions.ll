; RUN: %kernelc-opt -passes=saturating-conversions %s | FileCheck %s

; No instruction saturates at 8 bits, so that conversion stays.
; CHECK: call i32 @llvm.nvvm.f2i.rz(float %x)
; CHECK-NEXT: call i64 @llvm.nvvm.d2ull.rz(double %y)
; CHECK-NEXT: %byte = call i8 @llvm.fptoui.sat
define void @converts(float %x, double %y) {
  %word = call i32 @llvm.fptosi.sat(float %x)
  %wide = call i64 @llvm.fptoui.sat(double %y)
  %byte = call i8 @llvm.fptoui.sat(float %x)
  ret void
}
