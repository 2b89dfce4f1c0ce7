; RUN: %kernelc-opt -passes=simplify %s | FileCheck %s --implicit-check-not={x86_fp80,fopen,helper}
target triple = "x86_64-pc-linux-gnu"

; What a GPU cannot do is no error if it folds away: here a long double, and a call that a constant rules out.
; CHECK: target triple = "nvptx64-nvidia-cuda"
; CHECK-LABEL: define void @body(
; CHECK-NEXT: store double 3.000000e+00, ptr %block
define void @body(ptr %block) "kernel"="8" {
  %wide = call x86_fp80 @helper(i1 false)
  %narrow = fptrunc x86_fp80 %wide to double
  store double %narrow, ptr %block
  ret void
}

define internal x86_fp80 @helper(i1 %logs) {
  br i1 %logs, label %log, label %done
log:
  call ptr @fopen(ptr null, ptr null)
  br label %done
done:
  %eight = fpext double 8.0 to x86_fp80
  %three = call x86_fp80 @llvm.log2.f80(x86_fp80 %eight)
  ret x86_fp80 %three
}
declare ptr @fopen(ptr, ptr)
