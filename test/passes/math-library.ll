; RUN: env KERNELC_MATH_LIBRARY=libclc %kernelc-opt -passes=math-library %s | FileCheck %s

; What PTX has an instruction for becomes that. Anything else calls the library, a lane at a time.
; CHECK-LABEL: define <2 x float> @uses(
; CHECK: call float @llvm.nvvm.sqrt.rn.f(float %x)
; CHECK: call float @[[SINE:[_a-zA-Z0-9]*sin[a-z]*]](float
; CHECK: call float @[[SINE]](float
; CHECK-NOT: call
; CHECK: ret <2 x float>
define <2 x float> @uses(float %x) {
  %root = call float @llvm.sqrt.f32(float %x)
  %pair = insertelement <2 x float> zeroinitializer, float %root, i32 0
  %sines = call <2 x float> @llvm.sin.v2f32(<2 x float> %pair)
  ret <2 x float> %sines
}

; CHECK: define internal {{.*}} @[[SINE]](
