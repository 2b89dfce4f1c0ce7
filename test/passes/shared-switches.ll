; RUN: %kernelc-opt -passes=reach,direct-calls %s | FileCheck %s

; Nine calls with nine possible callees share one switch. Each still reports its own failure.
; CHECK-LABEL: define void @many(
; CHECK-NOT: switch
; CHECK: call { i32 } @__kernelc_dispatch(i32 1, ptr %callee)
; CHECK: call void @__kernelc_fail(
; CHECK-COUNT-8: call { i32 } @__kernelc_dispatch(
define void @many(ptr %block) "kernel"="8" {
  store ptr @f1, ptr %block
  store ptr @f2, ptr %block
  store ptr @f3, ptr %block
  store ptr @f4, ptr %block
  store ptr @f5, ptr %block
  store ptr @f6, ptr %block
  store ptr @f7, ptr %block
  store ptr @f8, ptr %block
  store ptr @f9, ptr %block
  %callee = load ptr, ptr %block
  call void %callee(i32 1)
  call void %callee(i32 2)
  call void %callee(i32 3)
  call void %callee(i32 4)
  call void %callee(i32 5)
  call void %callee(i32 6)
  call void %callee(i32 7)
  call void %callee(i32 8)
  call void %callee(i32 9)
  call void @few(ptr %callee)
  ret void
}

; A call that is alone of its kind keeps its own switch.
; CHECK-LABEL: define void @few(
; CHECK: switch
; CHECK: call void @f1(i32 signext 0)
define void @few(ptr %callee) {
  call void %callee(i32 signext 0)
  ret void
}

; CHECK-LABEL: define internal { i32 } @__kernelc_dispatch(
; CHECK: switch
; CHECK: ret { i32 } zeroinitializer
; CHECK-COUNT-9: call void @f{{[1-9]}}(i32 %0)
define void @f1(i32 %value) { ret void }
define void @f2(i32 %value) { ret void }
define void @f3(i32 %value) { ret void }
define void @f4(i32 %value) { ret void }
define void @f5(i32 %value) { ret void }
define void @f6(i32 %value) { ret void }
define void @f7(i32 %value) { ret void }
define void @f8(i32 %value) { ret void }
define void @f9(i32 %value) { ret void }
