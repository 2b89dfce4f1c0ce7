; RUN: %kernelc-opt -passes=invariant-loads %s | FileCheck %s

; A load may use the read-only cache only if all that it can come from is neither written nor reached another way.
; CHECK: %from_input = {{.*}} !invariant.load
; CHECK-NOT: !invariant.load
define ptx_kernel void @loads(ptr noalias readonly %input, ptr noalias %output, ptr readonly %overlapping, i1 %choice) {
  %from_input = load i32, ptr %input
  %from_output = load i32, ptr %output
  %from_overlapping = load i32, ptr %overlapping
  %watched = load volatile i32, ptr %input
  %either = select i1 %choice, ptr %input, ptr %output
  %from_either = load i32, ptr %either
  ret void
}
