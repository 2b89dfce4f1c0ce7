; RUN: %kernelc-opt -passes=inline %s | FileCheck %s --implicit-check-not=@plain

; Every call is inlined but a recursive one, and one that asks not to be.
; CHECK-LABEL: define void @body(
; CHECK-NEXT: store i32 1, ptr %block
; CHECK-NEXT: call void @recursive()
; CHECK-NEXT: call void @apart()
define void @body(ptr %block) "kernel"="4" {
  call void @plain(ptr %block)
  call void @recursive()
  call void @apart()
  ret void
}

define internal void @plain(ptr %out) {
  store i32 1, ptr %out
  ret void
}
define internal void @recursive() {
  call void @recursive()
  ret void
}
define internal void @apart() noinline { ret void }
