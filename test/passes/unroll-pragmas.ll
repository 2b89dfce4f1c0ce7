; RUN: %kernelc-opt -passes=unroll-pragmas %s | FileCheck %s

; Each copy keeps its test, and no loop is added for the remainder.
; CHECK-LABEL: @asked(
; CHECK: call void @llvm.nvvm.barrier
; CHECK: br i1
; CHECK: call void @llvm.nvvm.barrier
; CHECK: br i1
; CHECK: call void @llvm.nvvm.barrier
; CHECK: br i1
; CHECK-NOT: call
define void @asked(i32 %count) {
start:
  br label %loop
loop:
  %index = phi i32 [ 0, %start ], [ %next, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add nuw i32 %index, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

; CHECK-LABEL: @not_asked(
; CHECK: call void @llvm.nvvm.barrier
; CHECK-NOT: call void
define void @not_asked(i32 %count) {
start:
  br label %loop
loop:
  %index = phi i32 [ 0, %start ], [ %next, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add nuw i32 %index, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 3}}
