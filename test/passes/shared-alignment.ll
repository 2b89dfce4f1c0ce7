; RUN: %kernelc-opt -passes=shared-alignment,gpu-primitives %s | FileCheck %s

; The strictest use decides for all.
; CHECK: @__kernelc_dynamic_memory = external addrspace(3) global [0 x i8], align 256
define void @lines() {
  %first = call ptr @__kernelc_dynamic_shared()
  call void @llvm.assume(i1 true) [ "align"(ptr %first, i64 256) ]
  %second = call ptr @__kernelc_dynamic_shared()
  call void @llvm.assume(i1 true) [ "align"(ptr %second, i64 64) ]
  ret void
}

declare ptr @__kernelc_dynamic_shared()
