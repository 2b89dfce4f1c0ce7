; RUN: %kernelc-opt -passes=stack-checks %s | FileCheck %s

; Code that cannot outgrow its stack gets no check.
; CHECK-LABEL: define void @flat(
; CHECK-NEXT: call void @leaf()
define void @flat(ptr %block) "kernel" {
  call void @leaf()
  ret void
}

; A recursive call needs room for its callee's variables, and for those of the functions that that one calls.
; CHECK-LABEL: define void @deep(
; CHECK: call ptr @llvm.stacksave
; CHECK: icmp slt i64 %{{.*}}, 1100
; CHECK: call void @fail_with(
; CHECK: call void @recurse()
define void @deep(ptr %block) "kernel" {
  call void @recurse()
  ret void
}

; A variable stays in the first block, where it is part of the frame.
; CHECK-LABEL: define internal void @recurse(
; CHECK-NEXT: alloca [100 x i8]
; CHECK: icmp slt i64 %{{.*}}, 1100
; CHECK: call void @recurse()
define internal void @recurse() {
  call void @recurse()
  %late = alloca [100 x i8]
  call void @leaf()
  ret void
}

; A count so large that its bytes would wrap around is cut short first.
; CHECK-LABEL: define void @array(
; CHECK: %[[COUNT:.*]] = call i64 @llvm.umin.i64(i64 %count,
; CHECK: mul i64 %[[COUNT]], 8
; CHECK: %[[HIDDEN:.*]] = add i64 %count,
; CHECK: call void @fail_with(
; CHECK: alloca double, i64 %[[HIDDEN]]
define void @array(ptr %block) "kernel"="8" {
  %count = load i64, ptr %block
  %values = alloca double, i64 %count
  ret void
}

define internal void @leaf() {
  %values = alloca [1000 x i8]
  ret void
}

declare void @fail_with(ptr)
define void @__kernelc_fail(ptr %message) {
  call void @fail_with(ptr %message)
  unreachable
}
