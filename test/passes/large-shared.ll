; RUN: %kernelc-opt -passes=large-shared %s | FileCheck %s

@small = internal addrspace(3) global [100 x i8] undef, align 4
@large = internal addrspace(3) global [50176 x i8] undef, align 1024
@dynamic = external addrspace(3) global [0 x i8], align 16

; CHECK: [[START:@__kernelc_large_shared_over]] = external addrspace(3) global [0 x i8], align 1024

; CHECK-LABEL: define {{.*}} @over(
; CHECK-NEXT: store i8 1, ptr addrspace(3) [[START]]
; CHECK-NEXT: store i8 2, {{.*}} [[START]], i64 50288)
; CHECK-NEXT: %size = call
; CHECK-NEXT: sub i32 %size, 50288
; CHECK-NEXT: call void [[COPY:@common.+]](
define ptx_kernel void @over() {
  store i8 1, ptr addrspace(3) @large
  store i8 2, ptr addrspace(3) @dynamic
  %size = call i32 @llvm.nvvm.read.ptx.sreg.dynamic_smem_size()
  call void @common(i32 %size)
  ret void
}

; CHECK-LABEL: define {{.*}} @within(
; CHECK-NEXT: call void @common(
define ptx_kernel void @within() {
  call void @common(i32 0)
  ret void
}

; CHECK-LABEL: define {{.*}} @common(
; CHECK-NEXT: store i32 %value, ptr addrspace(3) @small
; CHECK: define {{.*}} [[COPY]](
; CHECK-NEXT: store i32 %value, {{.*}} [[START]], i64 50176)
define internal void @common(i32 %value) {
  store i32 %value, ptr addrspace(3) @small
  ret void
}
