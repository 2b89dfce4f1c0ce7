; RUN: %kernelc-opt -passes=variadics %s | FileCheck %s

; The caller lays the extra arguments out in slots of eight bytes.
; CHECK-LABEL: define void @caller(
; CHECK: %varargs = alloca [16 x i8], align 8
; CHECK: store i32 5,
; CHECK: [[SECOND:%.*]] = getelementptr inbounds i8, ptr %varargs, i64 8
; CHECK: store double 2.5{{.*}}, ptr [[SECOND]]
; CHECK: call void @sum(i32 2, ptr %varargs)
define void @caller() {
  call void (i32, ...) @sum(i32 2, i32 5, double 2.5)
  ret void
}

; The list starts with both kinds of register used up, so it reads those slots.
; CHECK: define void @sum(i32 %{{.*}}, ptr [[SLOTS:%.*]])
; CHECK: store i32 48,
; CHECK: store i32 176,
; CHECK: store ptr [[SLOTS]],
; CHECK-NOT: call void @llvm.va_
define void @sum(i32 %count, ...) {
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start(ptr %list)
  call void @llvm.va_end(ptr %list)
  ret void
}
