; RUN: %kernelc-opt -passes=emulate -target=emulated %s | FileCheck %s --implicit-check-not=nvvm

; The entry keeps its code, with the CPU device's primitives for NVVM's.
; CHECK: target triple = "x86_64-pc-linux-gnu"
; CHECK: @shared = external global i32
@tile = internal addrspace(3) global i32 undef

; CHECK-LABEL: define internal void @entry(
; CHECK-NEXT: call i32 @__kernelc_special(i32 1)
; CHECK-NEXT: store i32 %{{.*}}, ptr addrspace(3) addrspacecast (ptr @shared
; CHECK-NEXT: call void @__kernelc_sync_threads()
define ptx_kernel void @entry() {
  %row = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  store i32 %row, ptr addrspace(3) @tile
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  ret void
}

; It is called by a function that takes the packed parameters.
; CHECK-LABEL: define void @entry.0(ptr %0)
; CHECK-NEXT: call void @entry()
