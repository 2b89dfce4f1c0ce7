; RUN: %kernelc-opt -target=cpu -passes=volatile-steps %s | FileCheck %s
target triple = "x86_64-pc-linux-gnu"

@sums = external global [64 x i32] #0

; CHECK-LABEL: define internal void @copy(
; CHECK-NEXT: call void @__kernelc_cpu_yield()
; CHECK-NEXT: load volatile
; CHECK-NEXT: call void @__kernelc_cpu_yield()
; CHECK-NEXT: store volatile
define internal void @copy(ptr %to, ptr %from) {
  %value = load volatile i32, ptr %from
  store volatile i32 %value, ptr %to
  ret void
}

; No other thread sees a local.
; CHECK-LABEL: define void @shares(
; CHECK-NOT: yield
define void @shares(ptr %out) {
  %own = alloca i32
  store volatile i32 1, ptr %own
  call void @copy(ptr %out, ptr @sums)
  ret void
}

; CHECK-LABEL: define void @shares_nothing(
; CHECK-NOT: yield
; CHECK: ret void
define void @shares_nothing(ptr %out) {
  store volatile i32 1, ptr %out
  ret void
}

attributes #0 = { "kernelc-shared" }
