; RUN: %kernelc-opt -passes=atomic-scopes %s | FileCheck %s

declare ptr @__kernelc_in_scope(ptr, i32)

; CHECK: atomicrmw add ptr %x, i32 1 syncscope("block")
; CHECK: atomicrmw add ptr %x, i32 2 monotonic
; An address that may be one of two gets the wider scope.
; CHECK: atomicrmw add ptr %block_or_device, i32 3 monotonic
; CHECK: atomicrmw add ptr %block_or_any, i32 4 syncscope("kernelc-system")
define void @scopes(ptr %x, i1 %which, i32 %scope) {
  %block = call ptr @__kernelc_in_scope(ptr %x, i32 0)
  %any = call ptr @__kernelc_in_scope(ptr %x, i32 %scope)
  %block_or_device = select i1 %which, ptr %block, ptr %x
  %block_or_any = select i1 %which, ptr %block, ptr %any
  atomicrmw add ptr %block, i32 1 monotonic
  atomicrmw add ptr %x, i32 2 monotonic
  atomicrmw add ptr %block_or_device, i32 3 monotonic
  atomicrmw add ptr %block_or_any, i32 4 monotonic
  ret void
}
