; RUN: %kernelc-opt -passes=grid-barriers %s | FileCheck %s

declare void @__kernelc_sync_grid()

; CHECK-LABEL: define {{.*}} @meets(
; CHECK: store i32 {{.*}} @__kernelc_running_threads
; CHECK-NOT: barrier.cta.red
; CHECK: @llvm.nvvm.read.ptx.sreg.envreg1
; CHECK: call void [[COPY:@fail.+]]()
; CHECK: atomicrmw add {{.*}} @__kernelc_running_threads
define ptx_kernel void @meets() {
  call void @__kernelc_sync_grid()
  call void @fail()
  ret void
}

; A kernel without the barrier pays nothing, even in a function that both call.
; CHECK-LABEL: define {{.*}} @alone(
; CHECK-NEXT: call void @fail()
; CHECK-NEXT: ret void
define ptx_kernel void @alone() {
  call void @fail()
  ret void
}

; CHECK-LABEL: define {{.*}} @fail(
; CHECK-NEXT: call void @llvm.nvvm.exit()
; CHECK: define {{.*}} [[COPY]](
; CHECK: atomicrmw add {{.*}} @__kernelc_running_threads
define internal void @fail() {
  call void @llvm.nvvm.exit()
  unreachable
}
