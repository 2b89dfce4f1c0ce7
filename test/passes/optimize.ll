; RUN: %kernelc-opt -passes=optimize %s | FileCheck %s

; LLVM's own unrolling runs here, and its vectorisers do not: a GPU's lanes are its threads.
; CHECK-LABEL: define ptx_kernel void @fill(
; CHECK-NOT: br
; CHECK-COUNT-4: store float %value,
; CHECK-NEXT: ret void
define ptx_kernel void @fill(ptr align 16 %out, float %value) {
start:
  br label %loop
loop:
  %index = phi i64 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr float, ptr %out, i64 %index
  store float %value, ptr %place
  %next = add nuw i64 %index, 1
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret void
}
