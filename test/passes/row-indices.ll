; RUN: %kernelc-opt -passes=row-indices %s | FileCheck %s

; `row[start + k]` becomes `(row + start)[k]`, but only if the sum cannot wrap.
; CHECK: [[START:%.*]] = sext i32 %start to i64
; CHECK: [[BASE:%.*]] = getelementptr float, ptr %row, i64 [[START]]
; CHECK: [[K:%.*]] = sext i32 %k to i64
; CHECK: getelementptr float, ptr [[BASE]], i64 [[K]]
; CHECK: %second = getelementptr float, ptr %row, i64 %wide_wrapping
define ptx_kernel void @walk(ptr %row, i32 %start) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %exact = add nsw i32 %start, %k
  %wide_exact = sext i32 %exact to i64
  %first = getelementptr float, ptr %row, i64 %wide_exact
  store float 1.0, ptr %first
  %wrapping = add i32 %start, %k
  %wide_wrapping = sext i32 %wrapping to i64
  %second = getelementptr float, ptr %row, i64 %wide_wrapping
  store float 2.0, ptr %second
  %next = add nsw i32 %k, 1
  br label %loop
}
