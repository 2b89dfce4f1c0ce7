; Code behind `on_gpu()` may hold PTX, which an emulated GPU cannot run.
; RUN: %kernelc-opt -passes=on-gpu %s | FileCheck %s -DANSWER=true
; RUN: %kernelc-opt -passes=on-gpu -target=cpu %s | FileCheck %s -DANSWER=false
; RUN: %kernelc-opt -passes=on-gpu -target=emulated %s | FileCheck %s -DANSWER=false

; CHECK: ret i1 [[ANSWER]]
define i1 @asks() {
  %answer = call i1 @__kernelc_on_gpu()
  ret i1 %answer
}
declare i1 @__kernelc_on_gpu()
