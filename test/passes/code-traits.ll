; RUN: %kernelc-opt -print=entries %s | FileCheck %s

; CHECK-LABEL: kernel straight
; CHECK: traits: straight{{$}}
define ptx_kernel void @straight(ptr %out) {
  store i32 1, ptr %out
  ret void
}

; CHECK-LABEL: kernel reorders
; CHECK: traits: straight reorders-math{{$}}
define ptx_kernel void @reorders(ptr %out, float %a, float %b) {
  %sum = fadd reassoc float %a, %b
  store float %sum, ptr %out
  ret void
}

; CHECK-LABEL: kernel loops
; CHECK: traits:{{$}}
define ptx_kernel void @loops() {
  br label %again
again:
  br label %again
}

; CHECK-LABEL: kernel shares
; CHECK: shared bytes: 64
; CHECK: traits: straight cooperates{{$}}
@tile = internal addrspace(3) global [16 x i32] undef
define ptx_kernel void @shares() {
  store i32 1, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  ret void
}

; CHECK-LABEL: kernel recurses
; CHECK: traits: stack{{$}}
define ptx_kernel void @recurses() {
  call void @recursive()
  ret void
}
define internal void @recursive() {
  call void @recursive()
  ret void
}
