; RUN: %kernelc-opt -passes=merge-blocks -print=entries %s | FileCheck %s

; CHECK-LABEL: kernel streams
; CHECK: merged streams_merged: {{.*}} grid.x/4
; CHECK-NEXT: tuned streams:
define ptx_kernel void @streams(ptr addrspace(1) noalias %out) {
  %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
  %element = getelementptr i32, ptr addrspace(1) %out, i32 %block
  store i32 1, ptr addrspace(1) %element
  ret void
}

; A thread that reads volatile memory may be waiting for another block.
; CHECK-LABEL: kernel watches
; CHECK-NOT: merged
define ptx_kernel void @watches(ptr addrspace(1) %flag) {
  %seen = load volatile i32, ptr addrspace(1) %flag
  ret void
}
