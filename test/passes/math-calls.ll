; RUN: %kernelc-opt -passes=math-calls %s | FileCheck %s

; CHECK-LABEL: define void @calls(
; CHECK-NEXT: call nnan float @llvm.sqrt.f32(float %x)
; CHECK-NEXT: frem float %x, %x
; CHECK-NEXT: call float @erff(float %x)
; A function with libm's name and another signature is the user's own.
; CHECK-NEXT: call i32 @floor(i32 1)
define void @calls(float %x) {
  call nnan float @sqrtf(float %x)
  call float @fmodf(float %x, float %x)
  call float @erff(float %x)
  call i32 @floor(i32 1)
  ret void
}

; One that has no intrinsic stays a call, which touches no memory.
; CHECK: memory(none)
; CHECK-NEXT: declare float @erff(float)
declare float @erff(float)
declare float @sqrtf(float)
declare float @fmodf(float, float)
declare i32 @floor(i32)
