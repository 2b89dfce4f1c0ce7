; RUN: %kernelc-opt -passes=globals %s | FileCheck %s --implicit-check-not=@counter

; CHECK: @table = internal constant i32 7
@table = internal constant i32 7
@counter = external global i32

; The variable's address follows the kernel's own arguments, and is handed to each function that needs it.
; CHECK-LABEL: define void @body(
; CHECK: [[SLOT:%.*]] = getelementptr inbounds i8, ptr %block, i64 8
; CHECK: [[ADDRESS:%.*]] = load ptr, ptr [[SLOT]]
; CHECK: call void @count(ptr [[ADDRESS]])
define void @body(ptr %block) "kernel"="8" {
  call void @count()
  ret void
}

; CHECK: define internal void @count(ptr [[HIDDEN:%.*]])
; CHECK: load i32, ptr @table
; CHECK: store i32 %value, ptr [[HIDDEN]]
define internal void @count() {
  %value = load i32, ptr @table
  store i32 %value, ptr @counter
  ret void
}
