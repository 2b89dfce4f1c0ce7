; RUN: %kernelc-opt -passes=block-copies %s | FileCheck %s

; A copy of unknown length moves words as wide as both sides are aligned, and then the last bytes.
; CHECK-LABEL: @copy(
; CHECK: load i32,
; CHECK: load i8,
; CHECK-NOT: call
define void @copy(ptr %to, ptr %from, i64 %length) {
  call void @llvm.memcpy(ptr align 8 %to, ptr align 4 %from, i64 %length, i1 false)
  ret void
}

; A move has a loop for each direction.
; CHECK-LABEL: @move(
; CHECK: icmp ugt
; CHECK-COUNT-2: load i64,
; CHECK-NOT: {{load|call}}
define void @move(ptr %to, ptr %from) {
  call void @llvm.memmove(ptr align 8 %to, ptr align 8 %from, i64 256, i1 false)
  ret void
}

; CHECK-LABEL: @short_fill(
; CHECK-NEXT: call void @llvm.memset
define void @short_fill(ptr %to) {
  call void @llvm.memset(ptr %to, i8 0, i64 64, i1 false)
  ret void
}

; Code that makes calls anyway shares one function for each kind of copy.
; CHECK-LABEL: @library(
; CHECK-NEXT: call void @__kernelc_copy_by_4(ptr %to, ptr %from, i64 %length)
; CHECK-NEXT: call void @__kernelc_copy_by_4(ptr %from, ptr %to, i64 %length)
; CHECK-NEXT: call void @__kernelc_move_by_1(ptr %to, ptr %from, i64 %length)
; CHECK-NEXT: call void @__kernelc_fill_by_8(ptr %to, i8 7, i64 %length)
; CHECK-LABEL: define internal void @__kernelc_copy_by_4(
; CHECK: load i32,
; CHECK: load i8,
define internal void @library(ptr %to, ptr %from, i64 %length) {
  call void @llvm.memcpy(ptr align 8 %to, ptr align 4 %from, i64 %length, i1 false)
  call void @llvm.memcpy(ptr align 4 %from, ptr align 4 %to, i64 %length, i1 false)
  call void @llvm.memmove(ptr %to, ptr %from, i64 %length, i1 false)
  call void @llvm.memset(ptr align 16 %to, i8 7, i64 %length, i1 false)
  ret void
}
