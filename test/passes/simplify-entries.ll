; RUN: %kernelc-opt -passes=simplify-entries %s | FileCheck %s

; Since nothing overlaps `sum`, it stays in a register. The loop is left rolled, for the tuning passes.
; CHECK-LABEL: define ptx_kernel void @add_up(
; CHECK: {{^}}loop:
; CHECK: load float
; CHECK-NOT: {{load|store}}
; CHECK: {{^}}done:
; CHECK: store float %{{.*}}, ptr addrspace(1) %sum
define ptx_kernel void @add_up(ptr addrspace(1) noalias %sum, ptr addrspace(1) noalias %terms, i64 %count) {
start:
  br label %loop
loop:
  %index = phi i64 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr float, ptr addrspace(1) %terms, i64 %index
  %term = load float, ptr addrspace(1) %place
  %before = load float, ptr addrspace(1) %sum
  %after = fadd float %before, %term
  store float %after, ptr addrspace(1) %sum
  %next = add nuw i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
