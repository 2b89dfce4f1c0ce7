; An emulated GPU gets only the forms that tuning looks at, and leaves the rest to the CPU device.
; RUN: %kernelc-opt -passes=gpu-primitives %s | FileCheck %s --check-prefixes=CHECK,GPU
; RUN: %kernelc-opt -passes=gpu-primitives -target=emulated %s | FileCheck %s --check-prefixes=CHECK,EMULATED

; CHECK: = internal addrspace(3) global [64 x i8] undef, align 16
@tile = external global [16 x i32], align 16 #0

; CHECK-LABEL: define void @uses(
; CHECK-NEXT: call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
; CHECK-NEXT: call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
; GPU-NEXT: call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)
; EMULATED-NEXT: call i32 @__kernelc_ballot(i32 -1, i1 true)
; CHECK-NEXT: store i32 %{{.*}}, ptr addrspacecast (ptr addrspace(3)
define void @uses() {
  %row = call i32 @__kernelc_special(i32 1)
  call void @__kernelc_sync_threads()
  call i32 @__kernelc_ballot(i32 -1, i1 true)
  store i32 %row, ptr @tile
  ret void
}

declare i32 @__kernelc_special(i32)
declare void @__kernelc_sync_threads()
declare i32 @__kernelc_ballot(i32, i1)
attributes #0 = { "kernelc-shared" }
