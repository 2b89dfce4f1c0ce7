; RUN: %kernelc-opt -passes=on-gpu,clean-up %s | FileCheck %s --implicit-check-not=@on_cpu

; The analysis of accesses is to see neither another target's branch, nor a pointer that passes through the stack.
; CHECK-LABEL: define void @body(
; CHECK-NOT: {{alloca|br }}
; CHECK: store i32 1, ptr %block
; CHECK-NEXT: ret void
define void @body(ptr %block) "kernel"="4" {
  %local = alloca ptr
  store ptr %block, ptr %local
  %is_gpu = call i1 @__kernelc_on_gpu()
  br i1 %is_gpu, label %gpu, label %cpu
gpu:
  %out = load ptr, ptr %local
  store i32 1, ptr %out
  ret void
cpu:
  call void @on_cpu()
  ret void
}

define internal void @on_cpu() { ret void }
declare i1 @__kernelc_on_gpu()
