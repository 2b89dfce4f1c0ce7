; RUN: %kernelc-opt -target=cpu -passes=thread-loops %s | FileCheck %s
target triple = "x86_64-pc-linux-gnu"

; A kernel that never waits runs its whole block, in a loop for each axis.
; CHECK-LABEL: define void @plain(
; CHECK-COUNT-3: phi i32
; CHECK-NOT: phi
; CHECK: call void @plain.thread(
define void @plain(ptr %block) "kernel" { ret void }

; With a barrier, the runtime starts each thread.
; CHECK-LABEL: define void @meets(
; CHECK-NOT: br
; CHECK: ret void
define void @meets(ptr %block) "kernel" {
  call void @__kernelc_sync_threads()
  ret void
}

; One that only may wait goes on to the next thread for as long as the runtime allows.
; CHECK-LABEL: define void @polls(
; CHECK: call void @polls.thread(
; CHECK: load i8
; CHECK: br i1
define void @polls(ptr %block) "kernel" {
  call void @__kernelc_cpu_yield()
  ret void
}

declare void @__kernelc_sync_threads()
declare void @__kernelc_cpu_yield()
