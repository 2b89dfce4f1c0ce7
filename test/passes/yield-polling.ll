; RUN: %kernelc-opt -target=cpu -passes=yield-polling %s | FileCheck %s
target triple = "x86_64-pc-linux-gnu"

define internal i32 @peek(ptr %flag) {
  %seen = atomicrmw xchg ptr %flag, i32 0 monotonic
  ret i32 %seen
}

; A loop may be waiting though it stores, and though a callee does the reading.
; CHECK-LABEL: define void @waits(
; CHECK: call void @__kernelc_cpu_yield()
define void @waits(ptr %flag, ptr %out) {
  br label %again
again:
  store i32 1, ptr %out
  %seen = call i32 @peek(ptr %flag)
  %clear = icmp eq i32 %seen, 0
  br i1 %clear, label %again, label %done
done:
  ret void
}

; No other thread can change when this one ends.
; CHECK-LABEL: define void @counts(
; CHECK-NOT: yield
; CHECK: ret void
define void @counts(ptr %flag, i32 %count) {
start:
  br label %again
again:
  %index = phi i32 [ 0, %start ], [ %next, %again ]
  %seen = call i32 @peek(ptr %flag)
  %next = add i32 %index, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %again, label %done
done:
  ret void
}
