; RUN: %kernelc-opt -passes=division-groups %s | FileCheck %s

; The reciprocal is computed before the loop. One branch leads to both operations as they were.
; CHECK-LABEL: @shares(
; CHECK: call float @llvm.nvvm.rcp.approx.ftz.f(
; CHECK: loop:
; CHECK-NOT: {{fdiv|rcp.approx|sqrt.rn}}
; CHECK: call float @llvm.nvvm.rsqrt.approx.ftz.f(
; CHECK-NOT: {{fdiv|rcp.approx|sqrt.rn}}
; CHECK: br i1
; CHECK: [[RESULT:%.*]] = phi float
; CHECK-NEXT: store float [[RESULT]]
; CHECK: fdiv float {{.*}}, %by
; CHECK-NEXT: call float @llvm.nvvm.sqrt.rn.f(
; CHECK-LABEL: @must_not(
; CHECK-NOT: approx
; CHECK: ret void
define ptx_kernel void @shares(ptr %p, float %by, i1 %more) {
entry:
  br label %loop
loop:
  %x = load float, ptr %p
  %share = fdiv float %x, %by
  %root = call float @llvm.nvvm.sqrt.rn.f(float %share)
  store float %root, ptr %p
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A store must not run twice, and a wrong quotient must not become an address. Doubles have no short form.
define ptx_kernel void @must_not(ptr %p, float %by, double %wide, i1 %more) {
entry:
  br label %loop
loop:
  %first = fdiv float 3.0, %by
  store float %first, ptr %p
  %second = fdiv float 5.0, %by
  %index = fptosi float %second to i64
  %place = getelementptr float, ptr %p, i64 %index
  %x = load float, ptr %place
  %third = fdiv float %x, %by
  %fourth = fdiv double 7.0, %wide
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A constant's reciprocal is exact. Zero stands for one that is denormal, and leads to the slow path.
; CHECK-LABEL: @constants(
; CHECK-NOT: rcp.approx
; CHECK: fmul float {{.*}}, 0x3FD5555560000000
; CHECK-NOT: rcp.approx
; CHECK: fmul float {{.*}}, 0.000000e+00
; CHECK-NOT: rcp.approx
; CHECK: ret void
define ptx_kernel void @constants(ptr %p, i1 %more) {
entry:
  br label %loop
loop:
  %x = load float, ptr %p
  %third = fdiv float %x, -3.0
  %tiny = fdiv float %third, 0x47E8000000000000
  store float %tiny, ptr %p
  br i1 %more, label %loop, label %done
done:
  ret void
}
