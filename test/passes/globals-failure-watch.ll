; RUN: %kernelc-opt -passes=globals %s | FileCheck %s --implicit-check-not=@__kernelc_

@__kernelc_watched_failure = external constant ptr
@__kernelc_failure = external global i32

; Watching for a failure does not make a kernel one that can fail.
; CHECK-LABEL: define void @safe(
; CHECK-NEXT: store ptr null, ptr %block
define void @safe(ptr %block) "kernel"="8" {
  %record = load ptr, ptr @__kernelc_watched_failure
  store ptr %record, ptr %block
  ret void
}

; CHECK-LABEL: define void @failing(
; CHECK: [[RECORD:%.*]] = load ptr
; CHECK: store ptr [[RECORD]], ptr %block
define void @failing(ptr %block) "kernel"="8" {
  %record = load ptr, ptr @__kernelc_watched_failure
  store ptr %record, ptr %block
  call void @fail()
  ret void
}

define internal void @fail() {
  store i32 1, ptr @__kernelc_failure
  ret void
}
