; RUN: %kernelc-opt -passes=reach %s | FileCheck %s

; Nothing unwinds in what a kernel reaches, and a trap is a failure with a message.
; CHECK-LABEL: define void @body(ptr %block) #{{[0-9]+}} {
; CHECK-NEXT: call void @helper()
; CHECK-NOT: landingpad
define void @body(ptr %block) "kernel" personality ptr @__gxx_personality_v0 {
  invoke void @helper() to label %done unwind label %caught
done:
  ret void
caught:
  %exception = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %exception
}

; CHECK-LABEL: define void @helper()
; CHECK-NEXT: call void @__kernelc_fail(
define void @helper() {
  call void @llvm.trap()
  ret void
}

; CHECK-LABEL: define void @only_on_host()
; CHECK-NEXT: call void @llvm.trap()
define void @only_on_host() {
  call void @llvm.trap()
  ret void
}

declare i32 @__gxx_personality_v0(...)
