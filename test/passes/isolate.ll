; RUN: %kernelc-opt -passes=reach,isolate %s | FileCheck %s --implicit-check-not={only_on_host,target-cpu}

; A constant stays with the code. A variable's value is the host's to send.
; CHECK: @table = internal constant i32 7
; CHECK: @counter = external global i32
@table = constant i32 7
@counter = global i32 1

; CHECK: define dso_local void @body(ptr noalias readonly align 8 dereferenceable(8) %block)
define void @body(ptr %block) "kernel"="8" {
  call void @helper()
  ret void
}

; CHECK: define internal void @helper()
define linkonce_odr void @helper() "target-cpu"="znver4" {
  %value = load i32, ptr @table
  store i32 %value, ptr @counter
  ret void
}

define void @only_on_host() { ret void }
