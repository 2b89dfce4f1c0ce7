; RUN: %kernelc-opt -passes=accesses,entries %s | FileCheck %s

; The tuned entry takes the vector's pointer as a parameter, and assumes that nothing else leads there.
; CHECK-LABEL: define ptx_kernel void @clear_2(ptr addrspace(1) noalias %0)
; CHECK-NOT: load
; The general one takes the reference, and loads the pointer.
; CHECK-LABEL: define ptx_kernel void @clear_general(ptr addrspace(1) %0)
; CHECK: load ptr addrspace(1)
define void @clear(ptr %block) "kernel"="reference<vector<4>>" {
  %vector = load ptr, ptr %block
  %elements = load ptr, ptr %vector
  store i32 0, ptr %elements
  ret void
}
