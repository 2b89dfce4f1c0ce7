; RUN: %kernelc-opt -passes=pointer-masks,address-spaces %s | FileCheck %s

@tile = internal addrspace(3) global [64 x i8] undef, align 16

; The load is still known to be of shared memory.
; CHECK-LABEL: @aligned(
; CHECK-NOT: ptrmask
; CHECK: load i8, ptr addrspace(3)
define i8 @aligned(i64 %offset) {
  %start = getelementptr i8, ptr addrspacecast (ptr addrspace(3) @tile to ptr), i64 %offset
  %masked = call ptr @llvm.ptrmask.p0.i64(ptr %start, i64 -16)
  %next = getelementptr i8, ptr %masked, i64 1
  %value = load i8, ptr %next
  ret i8 %value
}
