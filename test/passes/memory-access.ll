; RUN: %kernelc-opt -passes=memory-access -target=sm_80 %s | FileCheck %s
; RUN: %kernelc-opt -passes=memory-access %s | FileCheck %s --check-prefix=OLD --implicit-check-not=cp.async

declare void @__kernelc_copy(i32, ptr, ptr, i32, i32)
declare void @__kernelc_wait_for_copies(i32)

; CHECK: call i1 @llvm.nvvm.isspacep.global(ptr %from)
; CHECK: call void @llvm.nvvm.cp.async.ca.shared.global.8(
; CHECK: call void @llvm.nvvm.cp.async.wait.group(i32 1)
; OLD: load <2 x i32>, ptr %from, align 8
define void @async(ptr %to, ptr %from) {
  call void @__kernelc_copy(i32 0, ptr %to, ptr %from, i32 8, i32 8)
  call void @__kernelc_wait_for_copies(i32 1)
  ret void
}

; CHECK: asm sideeffect "ld.global.cs.v2.b32 {$0, $1}, [$2];"
; OLD: asm sideeffect "ld.global.cs.v2.b32
define void @streaming(ptr %to, ptr %from) {
  call void @__kernelc_copy(i32 3, ptr %to, ptr %from, i32 8, i32 8)
  ret void
}
