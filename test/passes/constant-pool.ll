; RUN: %kernelc-opt -passes=constant-pool,ptx -print=ptx %s | FileCheck %s

; Each value is stored once.
; CHECK: .const .align 16 .b8 __kernelc_constants[16]

; CHECK-LABEL: .entry polynomial(
; CHECK-DAG: ld.const.b64 [[TENTH:%rd[0-9]+]], [__kernelc_constants];
; CHECK-DAG: ld.const.b64 [[THIRD:%rd[0-9]+]], [__kernelc_constants+8];
; CHECK: fma.rn.f64 {{.*}}, [[TENTH]], [[THIRD]];
; CHECK: mul.rn.f64 {{.*}}, [[TENTH]];
define ptx_kernel void @polynomial(ptr %out, double %x) {
  %line = call double @llvm.fma.f64(double %x, double 0.1, double 0x3FD5555555555555)
  %scaled = fmul double %line, 0.1
  store double %scaled, ptr %out
  ret void
}

; These fit in an instruction, or are a divisor.
; CHECK-LABEL: .entry immediate(
; CHECK-NOT: ld.const
; CHECK: ret;
define ptx_kernel void @immediate(ptr %out, double %x, float %y) {
  %short = fmul double %x, 1.5
  %divided = fdiv double %short, 0.7
  store volatile double %divided, ptr %out
  %single = fmul float %y, 0x3FB99999A0000000
  store volatile float %single, ptr %out
  ret void
}
