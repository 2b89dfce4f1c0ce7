; RUN: %kernelc-opt -passes=packed-conversions %s | FileCheck %s

; CHECK-LABEL: @pair(
; CHECK: insertelement <2 x half> poison, half %low, i32 0
; CHECK-NEXT: insertelement {{.*}}, half %high, i32 1
; CHECK-NEXT: bitcast <2 x half>
define i32 @pair(float %a, float %b) {
  %low = fptrunc float %a to half
  %high = fptrunc float %b to half
  %low_bits = bitcast half %low to i16
  %high_bits = bitcast half %high to i16
  %low_word = zext i16 %low_bits to i32
  %high_word = zext i16 %high_bits to i32
  %shifted = shl i32 %high_word, 16
  %word = or i32 %shifted, %low_word
  ret i32 %word
}

; CHECK-LABEL: @mixed(
; CHECK-NOT: insertelement
define i32 @mixed(float %a, float %b) {
  %low = fptrunc float %a to half
  %high = fptrunc float %b to bfloat
  %low_bits = bitcast half %low to i16
  %high_bits = bitcast bfloat %high to i16
  %low_word = zext i16 %low_bits to i32
  %high_word = zext i16 %high_bits to i32
  %shifted = shl i32 %high_word, 16
  %word = or i32 %shifted, %low_word
  ret i32 %word
}
