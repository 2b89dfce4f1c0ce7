; RUN: %kernelc-opt -passes=run-time-checks %s | FileCheck %s

; CHECK-LABEL: define void @checked(
; CHECK-NOT: ptrtoint ptr %local
; CHECK: ptrtoint ptr %words
; CHECK-NEXT: and i64 {{.*}}, 3
; CHECK: call void @report
; CHECK: store i32 0, ptr @barrier_place
; CHECK: store i32 1, ptr @barrier_place
define void @checked(ptr %block) "kernel" "kernelc-checked" {
  %local = alloca i32, align 4
  store i32 0, ptr %local, align 4
  %words = load ptr, ptr %block, align 1
  store i32 0, ptr %words, align 4
  call void @__kernelc_sync_threads()
  call void @__kernelc_sync_threads()
  ret void
}

; CHECK-LABEL: define void @unchecked(
; CHECK-NEXT: store i32 0
define void @unchecked(ptr %block) "kernel" {
  store i32 0, ptr %block, align 4
  ret void
}

define void @__kernelc_fail(ptr %message) {
  call void @report(ptr %message)
  unreachable
}

declare void @report(ptr)
declare void @__kernelc_sync_threads()
