; RUN: %kernelc-opt -print=counted-loops %s | FileCheck %s --implicit-check-not=width

; CHECK: along_a_row: width 16, 1 rows exact
; With a step that is not a constant, each copy needs an address of its own.
; CHECK: strided: width 8, 0 rows{{$}}
; The other loops load nothing, or have been left to `#pragma unroll`.
define ptx_kernel void @loops(ptr %row, i64 %count, i64 %stride) {
start:
  br label %along_a_row
along_a_row:
  %i = phi i64 [ 0, %start ], [ %next_i, %along_a_row ]
  %at_i = getelementptr float, ptr %row, i64 %i
  load float, ptr %at_i
  %next_i = add nuw i64 %i, 1
  %more_i = icmp ult i64 %next_i, %count
  br i1 %more_i, label %along_a_row, label %strided
strided:
  %j = phi i64 [ 0, %along_a_row ], [ %next_j, %strided ]
  %at_j = getelementptr float, ptr %row, i64 %j
  load float, ptr %at_j
  %next_j = add i64 %j, %stride
  %more_j = icmp ult i64 %next_j, %count
  br i1 %more_j, label %strided, label %without_loads
without_loads:
  %k = phi i64 [ 0, %strided ], [ %next_k, %without_loads ]
  %next_k = add nuw i64 %k, 1
  %more_k = icmp ult i64 %next_k, %count
  br i1 %more_k, label %without_loads, label %with_pragma
with_pragma:
  %l = phi i64 [ 0, %without_loads ], [ %next_l, %with_pragma ]
  load float, ptr %row
  %next_l = add nuw i64 %l, 1
  %more_l = icmp ult i64 %next_l, %count
  br i1 %more_l, label %with_pragma, label %done, !llvm.loop !0
done:
  ret void
}
!0 = distinct !{!0, !{!"llvm.loop.unroll.count", i32 2}}
