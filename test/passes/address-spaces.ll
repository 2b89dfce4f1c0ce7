; RUN: %kernelc-opt -passes=address-spaces %s | FileCheck %s
; RUN: %kernelc-opt -passes=address-spaces,simplify-entries %s | FileCheck %s --check-prefix=COPY

; CHECK-LABEL: @known(
; CHECK: store i32 1, ptr addrspace(1)
define ptx_kernel void @known(ptr addrspace(1) %global) {
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  %second = getelementptr i32, ptr %generic, i64 1
  store i32 1, ptr %second
  ret void
}

; CHECK-LABEL: @global_or_shared(
; CHECK: store i32 1, ptr %either
@tile = internal addrspace(3) global i32 undef
define ptx_kernel void @global_or_shared(ptr addrspace(1) %global, i1 %choice) {
  %generic = addrspacecast ptr addrspace(1) %global to ptr
  %either = select i1 %choice, ptr %generic, ptr addrspacecast (ptr addrspace(3) @tile to ptr)
  store i32 1, ptr %either
  ret void
}

; A local may yet be replaced by the constant that it copies, so it stays generic.
; COPY-LABEL: @copies(
; COPY-NOT: addrspace(5)
; COPY: getelementptr {{.*}} ptr @numbers
@numbers = internal constant [4 x i32] [i32 7, i32 1, i32 9, i32 4]
define i32 @copies(i64 %index) {
  %copy = alloca [4 x i32]
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 @numbers, i64 16, i1 false)
  %element = getelementptr i32, ptr %copy, i64 %index
  %number = load i32, ptr %element
  ret i32 %number
}
