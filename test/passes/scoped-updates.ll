; RUN: %kernelc-opt -passes=scoped-updates %s | FileCheck %s

; CHECK: asm sideeffect "atom.cta.global.min.s64 $0, [$1], $2;"
; CHECK: asm sideeffect "atom.sys.add.f32 $0, [$1], $2;"
; CHECK: atomicrmw add ptr %any, i32 1 syncscope("device")
; CHECK: atomicrmw fadd ptr %any, bfloat
define void @updates(ptr addrspace(1) %global, ptr %any) {
  atomicrmw min ptr addrspace(1) %global, i64 1 syncscope("block") monotonic
  atomicrmw fadd ptr %any, float 1.0 monotonic
  atomicrmw add ptr %any, i32 1 syncscope("device") monotonic
  atomicrmw fadd ptr %any, bfloat 1.0 monotonic
  ret void
}
