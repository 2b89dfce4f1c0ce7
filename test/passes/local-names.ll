; RUN: %kernelc-opt -passes=local-names,accesses,entries %s | FileCheck %s

; An internal name starts with an underscore, which no entry's does. A mangled one stays readable.
; CHECK: define internal void @_Z4stepv_0()
; CHECK: define internal void @__kernelc_1()
define internal void @_Z4stepv.5f3a() { ret void }
define internal void @plain() { ret void }

; LLVM has other uses for these two names.
; CHECK: define ptx_kernel void @k_param_0_(
; CHECK: define ptx_kernel void @kernel_retval0(
define void @k.param.0(ptr %block) "kernel" { ret void }
define void @retval0(ptr %block) "kernel" { ret void }
