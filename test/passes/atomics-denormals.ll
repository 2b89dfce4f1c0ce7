; RUN: %kernelc-opt -passes=atomics %s | FileCheck %s

; Only a tiny addend takes the exact way.
; CHECK-LABEL: @unknown(
; CHECK: fcmp olt float %{{.*}}, 0x39B0000000000000
; CHECK-DAG: cmpxchg ptr addrspace(1) %sum
; CHECK-DAG: atomicrmw fadd ptr addrspace(1) %sum, float %x syncscope("device") monotonic
define float @unknown(ptr addrspace(1) %sum, float %x) {
  %old = atomicrmw fadd ptr addrspace(1) %sum, float %x monotonic
  ret float %old
}

; CHECK-LABEL: @exact_already(
; CHECK-NOT: cmpxchg
define void @exact_already(ptr addrspace(1) %sum, ptr addrspace(3) %in_block, float %x, double %y) {
  %large = atomicrmw fadd ptr addrspace(1) %sum, float 1.0 monotonic
  %shared = atomicrmw fadd ptr addrspace(3) %in_block, float %x monotonic
  %wide = atomicrmw fadd ptr addrspace(1) %sum, double %y monotonic
  ret void
}
