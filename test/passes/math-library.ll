; RUN: env KERNELC_MATH_LIBRARY=builtin %kernelc-opt -passes=math-library %s | FileCheck %s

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

; The sine and the cosine of one angle share their work.
; CHECK-LABEL: define double @pair(
; CHECK: call void @{{.*}}sincos(double %x
; CHECK-NOT: call
; CHECK: ret double
define double @pair(double %x, i1 %both) {
entry:
  %cosine = call double @llvm.cos.f64(double %x)
  br i1 %both, label %more, label %done
more:
  %sine = call double @llvm.sin.f64(double %x)
  br label %done
done:
  %result = phi double [ %cosine, %entry ], [ %sine, %more ]
  ret double %result
}

; They do not if only one of them runs, or if the hardware's approximations will do.
; CHECK-LABEL: define float @apart(
; CHECK-NOT: sincos
; CHECK: call float @llvm.nvvm.sin.approx.f(float %y)
; CHECK: call float @llvm.nvvm.cos.approx.f(float %y)
; CHECK: ret float
define float @apart(float %x, float %y, i1 %which) {
entry:
  br i1 %which, label %left, label %right
left:
  %sine = call float @llvm.sin.f32(float %x)
  br label %done
right:
  %cosine = call float @llvm.cos.f32(float %x)
  br label %done
done:
  %one = phi float [ %sine, %left ], [ %cosine, %right ]
  %fast.sine = call afn float @llvm.sin.f32(float %y)
  %fast.cosine = call afn float @llvm.cos.f32(float %y)
  %product = fmul float %fast.sine, %fast.cosine
  %result = fadd float %one, %product
  ret float %result
}

; CHECK: define internal {{.*}} @[[SINE]](
