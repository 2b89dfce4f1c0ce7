; RUN: %kernelc-opt -passes=unroll %s | FileCheck %s

; Copies of 16, 8, 4 and 2 iterations come before the loop itself.
; CHECK-LABEL: define ptx_kernel void @add_up(
; CHECK-COUNT-31: fadd float
; CHECK-NOT: fadd float

; The widest copy repeats until an exact distance, which is a loop that the driver's compiler can count.
; RUN: %kernelc-opt -passes=unroll %s | FileCheck %s --check-prefix=COUNTED
; COUNTED: [[REST:%.*]] = urem i64 {{.*}}, 16
; COUNTED-NEXT: [[FINAL:%.*]] = sub i64 [[REST]], 1
; COUNTED: [[MORE:%.*]] = icmp ne i64 {{.*}}, [[FINAL]]
; COUNTED-NEXT: br i1 [[MORE]], {{.*}} !llvm.loop
define ptx_kernel void @add_up(ptr %terms, i64 %count) {
start:
  br label %loop
loop:
  %index = phi i64 [ 0, %start ], [ %next, %loop ]
  %before = phi float [ 0.0, %start ], [ %after, %loop ]
  %place = getelementptr float, ptr %terms, i64 %index
  %term = load float, ptr %place
  %after = fadd float %before, %term
  %next = add nuw i64 %index, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  store float %after, ptr %terms
  ret void
}
