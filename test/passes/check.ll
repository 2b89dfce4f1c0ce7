; Only what a kernel reaches has to be legal. test/diagnostics has each message.
; RUN: %kernelc-opt -passes=check %s > /dev/null
; RUN: sed 's/call void @legal/call void @illegal/' %s | not %kernelc-opt -passes=check 2>&1 | FileCheck %s

define void @body(ptr %block) "kernel" {
  call void @legal()
  ret void
}

define void @legal() {
  call float @erff(float 1.0)
  call void @__kernelc_sync_threads()
  ret void
}

; CHECK: error: {{.*}}assembly
define void @illegal() {
  call void asm "rdtsc", ""()
  ret void
}

declare float @erff(float)
declare void @__kernelc_sync_threads()
