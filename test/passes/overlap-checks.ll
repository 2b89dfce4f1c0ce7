; RUN: %kernelc-opt -passes=overlap-checks -target=emulated %s | FileCheck %s

; The parameter's writes are bounds 6 and 7, and the other pointer's reads are bounds 0 and 1.
; CHECK-LABEL: define ptx_kernel void @entry(
; CHECK: [[BOUNDS:%.*]] = alloca [8 x i64]
; CHECK: getelementptr inbounds i64, ptr [[BOUNDS]], i32 1
; CHECK: load i32, ptr %other
; CHECK: getelementptr inbounds i64, ptr [[BOUNDS]], i32 7
; CHECK: store i32 %value, ptr %apart
; CHECK-NEXT: call void @__kernelc_cpu_check_overlap(ptr [[BOUNDS]], i32 2)
define ptx_kernel void @entry(ptr noalias %apart, ptr %other) {
  %value = load i32, ptr %other
  store i32 %value, ptr %apart
  ret void
}

; CHECK-LABEL: define ptx_kernel void @assumes_nothing(
; CHECK-NEXT: store
; CHECK-NEXT: ret
define ptx_kernel void @assumes_nothing(ptr %target) {
  store i32 0, ptr %target
  ret void
}
