; The code was simplified with a GPU's costs, and now becomes the host's. keep-debuggable.ll has the case of -g.
; RUN: %kernelc-opt -passes=cpu-code -target=cpu %s | FileCheck %s
target triple = "nvptx64-nvidia-cuda"

; CHECK: target datalayout = "{{.*}}f80:128
; CHECK: target triple = "x86_64-pc-linux-gnu"
; CHECK: define void @body(
define void @body(ptr %block) "kernel" { ret void }
