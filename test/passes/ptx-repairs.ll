; RUN: %kernelc-opt -passes=ptx -print=ptx -target=sm_90a %s > %t.ptx
; RUN: FileCheck %s --implicit-check-not='{{(abs|neg|sub|min|max)\.[su]16|16x2}}' < %t.ptx
; RUN: %ptxas -O0 -arch=sm_90a %t.ptx

; CHECK-LABEL: magnitude(
; CHECK: cvt.s32.s16 %wide0, %rs1; abs.s32 %wide0, %wide0; cvt.u16.u32 %rs2, %wide0;
define float @magnitude(i16 %x) {
  %size = call i16 @llvm.abs.i16(i16 %x, i1 false)
  %result = uitofp i16 %size to float
  ret float %result
}

; The back end prints an unsigned constant with a sign.
; CHECK-LABEL: at_least(
; CHECK: cvt.u32.u16 %wide0, %rs1; max.u32 %wide0, %wide0, 40000;
define i16 @at_least(i16 %x) {
  %result = call i16 @llvm.umax.i16(i16 %x, i16 40000)
  ret i16 %result
}

; CHECK-LABEL: pairs(
; CHECK-COUNT-2: add.s32
define <2 x i16> @pairs(<2 x i16> %x, <2 x i16> %y) {
  %result = add <2 x i16> %x, %y
  ret <2 x i16> %result
}

; CHECK-LABEL: stores_low_bits(
; CHECK: mul.rn.f64 [[PRODUCT:%rd[0-9]+]],
; CHECK: { .reg .b64 %bits0; cvt.u64.u64 %bits0, [[PRODUCT]]; st.b32 [%rd{{[0-9]+}}], %bits0; }
; CHECK: st.b64 [%rd{{[0-9]+}}], [[PRODUCT]];
define void @stores_low_bits(double %x, ptr %low, ptr %whole) {
  %product = fmul double %x, %x
  %bits = bitcast double %product to i64
  %word = trunc i64 %bits to i32
  store i32 %word, ptr %low
  store double %product, ptr %whole
  ret void
}
