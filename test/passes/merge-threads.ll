; RUN: %kernelc-opt -passes=merge-threads -print=entries %s | FileCheck %s --check-prefix=ENTRIES
; RUN: %kernelc-opt -passes=merge-threads %s | FileCheck %s

; All threads load the same value and wait at one barrier. Four of them do that once, and then store four times.
; ENTRIES-LABEL: kernel shares
; ENTRIES: merged shares_merged: {{.*}} block.x/4
; The twin that stands behind the tuned entry is for the runtime to time. There is none by eight along x.
; ENTRIES-NEXT: tuned
; ENTRIES-NEXT: merged shares_merged_by_2: {{.*}} block.x/2
; ENTRIES-NOT: by_8
; CHECK-LABEL: define ptx_kernel void @shares_merged(
; CHECK: [[COMMON:%.*]] = load i32, ptr %in
; CHECK-NEXT: call void @llvm.nvvm.barrier
; CHECK-NOT: {{load|call void @llvm.nvvm.barrier}}
; CHECK-COUNT-4: store i32 [[COMMON]],
; CHECK-NOT: store
; CHECK: ret void
define ptx_kernel void @shares(ptr %in, ptr %out) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %common = load i32, ptr %in
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %place = getelementptr i32, ptr %out, i32 %thread
  store i32 %common, ptr %place
  ret void
}

; CHECK-LABEL: define ptx_kernel void @rows_merged_by_8(
; ENTRIES-LABEL: kernel rows
; ENTRIES: merged rows_merged_by_8: {{.*}} block.y/8
; CHECK-COUNT-8: store i32
; CHECK-NOT: store
; CHECK-LABEL: define ptx_kernel void @rows_merged_by_2(
; CHECK-COUNT-2: store i32
; CHECK-NOT: store
define ptx_kernel void @rows(ptr %in, ptr %out) {
  %row = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
  %common = load i32, ptr %in
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %place = getelementptr i32, ptr %out, i32 %row
  store i32 %common, ptr %place
  ret void
}

; Threads that run one after another cannot meet at a barrier.
; ENTRIES-LABEL: kernel barrier_in_a_branch
; ENTRIES-NOT: merged
define ptx_kernel void @barrier_in_a_branch(ptr %in) {
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %is_low = icmp ult i32 %thread, 2048
  br i1 %is_low, label %low, label %done
low:
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  br label %done
done:
  ret void
}

; A warp operation needs the real lanes.
; ENTRIES-LABEL: kernel votes
; ENTRIES-NOT: merged
define ptx_kernel void @votes(ptr %in) {
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  call i32 @llvm.nvvm.vote.ballot.sync(i32 -1, i1 true)
  ret void
}
