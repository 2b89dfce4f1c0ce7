; RUN: %kernelc-opt -passes=count-prints %s | FileCheck %s

; On a GPU each call is counted, and the first also tells the host to look at the count.
; CHECK: call i1 @__kernelc_on_gpu()
; CHECK: %[[EARLIER:.*]] = atomicrmw add {{.*}}@__kernelc_failure
; CHECK: icmp eq i64 %[[EARLIER]], 0
; CHECK: store i32 1
; CHECK: call i32 @puts(
define void @greet(ptr %text) {
  call i32 @puts(ptr %text)
  ret void
}

declare i32 @puts(ptr)
