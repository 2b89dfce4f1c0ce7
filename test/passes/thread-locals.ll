; RUN: %kernelc-opt -passes=thread-locals %s | FileCheck %s

@counter = internal thread_local global i32 7
@elsewhere = external thread_local global i32

; Each thread starts from the initial value, and destroys the variable at its end if it has made it.
; CHECK-LABEL: define void @body(
; CHECK: call void @llvm.memcpy{{.*}}(ptr align 4 [[COUNTER:%[0-9]+]], ptr align 4 @
; CHECK: call void @count(ptr [[COUNTER]]
; CHECK: switch i32
; CHECK: call void @destroy(ptr [[COUNTER]])
define void @body(ptr %block) "kernel" {
  call void @count()
  ret void
}

; A variable that another file defines has to wait for the device link.
; CHECK-LABEL: define internal void @count(ptr %0
; CHECK-NOT: @destroy
; CHECK: load i32, ptr @elsewhere
; CHECK: store i32 %other, ptr %0
define internal void @count() {
  %own = call ptr @llvm.threadlocal.address(ptr @counter)
  call void @destroy(ptr @counter) "kernelc-at-thread-exit"
  %other = load i32, ptr @elsewhere
  store i32 %other, ptr %own
  ret void
}

declare void @destroy(ptr)
