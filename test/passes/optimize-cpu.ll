; Device code is optimised even where the host's is not, unless -g asks for code that a debugger can follow.
; RUN: %kernelc-opt -passes=optimize-cpu -target=cpu %s | FileCheck %s --check-prefix=FOLDED
; RUN: %kernelc-opt -g -passes=keep-debuggable,cpu-code,optimize-cpu -target=cpu %s | FileCheck %s --check-prefix=KEPT
target triple = "x86_64-pc-linux-gnu"

; FOLDED: store i32 3,
; KEPT: %sum = add i32 1, 2
define void @body(ptr %block) "kernel"="4" {
  %sum = add i32 1, 2
  store i32 %sum, ptr %block
  ret void
}
