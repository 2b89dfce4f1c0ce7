; RUN: %kernelc-opt -passes=bound-inlining %s | FileCheck %s --check-prefix=COUNTS
; RUN: %kernelc-opt -passes=bound-inlining,simplify %s | FileCheck %s --implicit-check-not=kernelc-copies
; RUN: sed 's/^;logs//' %s | %kernelc-opt -passes=bound-inlining,simplify - \
; RUN:   | FileCheck %s --check-prefix=LOGS --implicit-check-not={fopen,@calling}
target triple = "x86_64-pc-linux-gnu"

; COUNTS: define internal void @calling({{.*}} #[[NINE:[0-9]+]]
; COUNTS: attributes #[[NINE]] = { "kernelc-copies"="9" }

; Nine copies of a function that makes calls are too many. The one that calls it is small, and is inlined.
; CHECK-LABEL: define void @body(
; CHECK-COUNT-9: call {{.*}}@calling(

; Unless only inlining shows that a call which a GPU cannot make is never reached.
; LOGS-LABEL: define void @body(
; LOGS-COUNT-81: call {{.*}}@apart(
define void @body(ptr %block) "kernel"="4" {
  call void @thrice(ptr %block, i32 1)
  call void @thrice(ptr %block, i32 2)
  call void @thrice(ptr %block, i32 7)
  ret void
}

define internal void @thrice(ptr %out, i32 %mode) {
  call void @calling(ptr %out, i32 %mode)
  call void @calling(ptr %out, i32 4)
  call void @calling(ptr %out, i32 5)
  ret void
}

define internal void @calling(ptr %out, i32 %mode) {
  %logs = icmp eq i32 %mode, 6
  br i1 %logs, label %log, label %work
log:
;logs  call ptr @fopen(ptr null, ptr null)
  br label %work
work:
  call void @apart(ptr %out, i32 %mode)
  call void @apart(ptr %out, i32 2)
  call void @apart(ptr %out, i32 3)
  call void @apart(ptr %out, i32 4)
  call void @apart(ptr %out, i32 5)
  call void @apart(ptr %out, i32 6)
  call void @apart(ptr %out, i32 7)
  call void @apart(ptr %out, i32 8)
  call void @apart(ptr %out, i32 9)
  ret void
}

define internal void @apart(ptr %out, i32 %value) noinline {
  store volatile i32 %value, ptr %out
  ret void
}
declare ptr @fopen(ptr, ptr)
