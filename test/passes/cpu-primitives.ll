; RUN: %kernelc-opt -passes=thread-loops,cpu-primitives -target=cpu %s | FileCheck %s --implicit-check-not=@tile
; RUN: %kernelc-opt -passes=thread-loops,cpu-primitives -target=cpu -print=entries %s | FileCheck %s --check-prefix=SIZE
target triple = "x86_64-pc-linux-gnu"

; SIZE: shared bytes: 80
@flag = external global i8 #0
@tile = external global [16 x i32], align 16 #0

; Shared variables and the thread's state are hidden arguments. Waiting is left to the runtime.
; CHECK-LABEL: define internal void @body.thread(ptr %{{.*}}, ptr %{{.*}}, ptr %{{.*}}, ptr %{{.*}})
; CHECK: [[ROW:%.*]] = load i32,
; CHECK: store i32 [[ROW]], ptr %
; CHECK: call void @__kernelc_cpu_sync_threads()
define void @body(ptr %block) "kernel" {
  store i8 1, ptr @flag
  %row = call i32 @__kernelc_special(i32 1)
  store i32 %row, ptr @tile
  call void @__kernelc_sync_threads()
  ret void
}

declare i32 @__kernelc_special(i32)
declare void @__kernelc_sync_threads()
attributes #0 = { "kernelc-shared" }
