; With -g and without -O, the CPU device gets the code as it was before it was simplified.
; RUN: %kernelc-opt -g -passes=keep-debuggable,simplify,cpu-code -target=cpu %s | FileCheck %s --check-prefix=KEPT
; RUN: %kernelc-opt -passes=keep-debuggable,simplify,cpu-code -target=cpu %s | FileCheck %s --check-prefix=FOLDED

; KEPT: %sum = add i32 1, 2
; FOLDED: store i32 3,
define void @body(ptr %block) "kernel"="4" {
  %sum = add i32 1, 2
  store i32 %sum, ptr %block
  ret void
}
