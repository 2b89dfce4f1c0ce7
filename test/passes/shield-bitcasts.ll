; RUN: %kernelc-opt -passes=shield-bitcasts -target=cpu %s | FileCheck %s
target triple = "x86_64-pc-linux-gnu"

; CHECK: %bits = bitcast double %carrier to i64
; CHECK-NEXT: [[FROZEN:%.*]] = freeze i64 %bits
; CHECK-NEXT: %pointer = inttoptr i64 [[FROZEN]] to ptr
define void @store_through(double %carrier) {
  %bits = bitcast double %carrier to i64
  %pointer = inttoptr i64 %bits to ptr
  store i32 1, ptr %pointer
  ret void
}
