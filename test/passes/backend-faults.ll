; RUN: %kernelc-opt -passes=backend-faults %s | FileCheck %s
; RUN: %kernelc-opt -passes=backend-faults,ptx -print=ptx %s | FileCheck %s --check-prefix=PTX

; All of it is loaded before any is stored.
; PTX-LABEL: .func slide(
; PTX-COUNT-8: ld.v2.b64
; PTX-COUNT-8: st.v2.b64
define void @slide(ptr %from, ptr %to) {
  %whole = load <16 x i64>, ptr %from, align 16, !noundef !{}
  store <16 x i64> %whole, ptr %to, align 16
  ret void
}

; PTX-LABEL: guarded_shift(
; PTX: setp.lt.u64
define i64 @guarded_shift(i64 %x, i64 %amount) {
  %fits = icmp ult i64 %amount, 64
  %shifted = shl i64 %x, %amount
  %result = select i1 %fits, i64 %shifted, i64 0
  ret i64 %result
}

; PTX-LABEL: into_the_sign(
; PTX-NOT: mul.wide
; PTX: ret;
define i64 @into_the_sign(i32 %x) {
  %shifted = shl nsw i32 %x, 31
  %wide = sext i32 %shifted to i64
  ret i64 %wide
}

; Other shifts stay as they are.
; CHECK-LABEL: @harmless(
; CHECK-NEXT: shl nsw i32 %x, 30
; CHECK-NEXT: lshr i32 %doubled, %amount
define i32 @harmless(i32 %x, i32 %amount) {
  %doubled = shl nsw i32 %x, 30
  %result = lshr i32 %doubled, %amount
  ret i32 %result
}

; CHECK-LABEL: @one_bit(
; CHECK-NEXT: fcmp oge float %x, 1.0
; CHECK-NEXT: select i1 %{{.*}}, bfloat 0xRBF80, bfloat 0xR0000
define bfloat @one_bit(float %x) {
  %bit = fptoui float %x to i1
  %result = sitofp i1 %bit to bfloat
  ret bfloat %result
}
