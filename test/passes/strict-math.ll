; RUN: %kernelc-opt -passes=strict-math %s | FileCheck %s

; Each kind of constrained operation becomes the ordinary one: an instruction, an intrinsic and a comparison.
; CHECK-LABEL: define i1 @strict(float %x) {
; CHECK-NEXT: [[SUM:%.*]] = fadd float %x, %x
; CHECK-NEXT: [[ROOT:%.*]] = call float @llvm.sqrt.f32(float [[SUM]])
; CHECK-NEXT: fcmp olt float [[ROOT]], %x
define i1 @strict(float %x) strictfp {
  %sum = call float @llvm.experimental.constrained.fadd.f32(float %x, float %x, metadata !"round.dynamic",
                                                            metadata !"fpexcept.strict") strictfp
  %root = call float @llvm.experimental.constrained.sqrt.f32(float %sum, metadata !"round.dynamic",
                                                             metadata !"fpexcept.strict") strictfp
  %less = call i1 @llvm.experimental.constrained.fcmp.f32(float %root, float %x, metadata !"olt",
                                                          metadata !"fpexcept.strict") strictfp
  ret i1 %less
}
