; RUN: %kernelc-opt -passes=late-addresses %s | FileCheck %s

; Only %i is held throughout the loop. An address with two values of the thread's own would hold no fewer
; registers later, and one that the loop uses would be computed again in each iteration.
; CHECK-LABEL: entry:
; CHECK-NOT: %row
; CHECK: %of_two = getelementptr
; CHECK-NEXT: %in_loop = getelementptr
; CHECK-LABEL: done:
; CHECK-NEXT: %row = mul i32 %n, 3
; CHECK-NEXT: %index = add i32 %i, %row
; CHECK-NEXT: %wide = sext
; CHECK-NEXT: %result = getelementptr
; CHECK-NEXT: store i32 %k, ptr %result
; CHECK-NEXT: store i32 %k, ptr %of_two
define ptx_kernel void @solve(ptr %out, i32 %n) {
entry:
  %i = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %own = load ptr, ptr %out
  %row = mul i32 %n, 3
  %index = add i32 %i, %row
  %wide = sext i32 %index to i64
  %result = getelementptr i32, ptr %out, i64 %wide
  %of_two = getelementptr i32, ptr %own, i32 %i
  %in_loop = getelementptr i32, ptr %out, i32 %i
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  store i32 %k, ptr %in_loop
  %next = add i32 %k, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %k, ptr %result
  store i32 %k, ptr %of_two
  ret void
}
