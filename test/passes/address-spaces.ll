; RUN: %kernelc-opt -passes=address-spaces %s | FileCheck %s

; CHECK-LABEL: @known(
; CHECK: store i32 1, ptr addrspace(1)
define ptx_kernel void @known(ptr addrspace(1) %global) {
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  %second = getelementptr i32, ptr %generic, i64 1
  store i32 1, ptr %second
  ret void
}

; CHECK-LABEL: @global_or_shared(
; CHECK: store i32 1, ptr %either
@tile = internal addrspace(3) global i32 undef
define ptx_kernel void @global_or_shared(ptr addrspace(1) %global, i1 %choice) {
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  %either = select i1 %choice, ptr %generic, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  store i32 1, ptr %either
  ret void
}
