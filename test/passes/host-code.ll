; RUN: %kernelc-opt -passes=host-code -target=cpu %s | FileCheck %s
target triple = "x86_64-pc-linux-gnu"

; CHECK: define void @body(ptr %block) [[ATTRIBUTES:#[0-9]+]]
define void @body(ptr %block) convergent {
  call void @memcpy()
  ret void
}

; A device function gives up its name, which the back end may need for the C library's.
; CHECK: define internal void @memcpy.device()
define internal void @memcpy() { ret void }

; CHECK: attributes [[ATTRIBUTES]] = { uwtable "target-cpu"="x86-64"
