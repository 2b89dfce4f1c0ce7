; RUN: %kernelc-opt -passes=builtin-variables %s | FileCheck %s

; CHECK-NOT: @blockIdx
@blockIdx = external constant [3 x i32] #0
@floats = external global [0 x float], align 64 #1
@words = external global [0 x i32], align 4 #1
@ordinary = external global i32

; CHECK-LABEL: define i32 @reads(
; CHECK-NEXT: call i32 @__kernelc_special(i32 4)
; CHECK-NEXT: load i32, ptr @ordinary
define i32 @reads() {
  %y = load i32, ptr getelementptr inbounds (i8, ptr @blockIdx, i64 4)
  %other = load i32, ptr @ordinary
  %sum = add i32 %y, %other
  ret i32 %sum
}

; A reference needs a copy of all three.
; CHECK-LABEL: define void @refers(
; CHECK-NEXT: [[COPY:%.+]] = alloca [3 x i32]
; CHECK-COUNT-3: call i32 @__kernelc_special
; CHECK: call void @take(ptr [[COPY]])
define void @refers() {
  call void @take(ptr @blockIdx)
  ret void
}

; CHECK-LABEL: define void @arrays(
; CHECK-NEXT: [[WORDS:%.+]] = call ptr @__kernelc_dynamic_shared()
; CHECK-NEXT: "align"(ptr [[WORDS]], i64 4)
; CHECK-NEXT: [[FLOATS:%.+]] = call ptr @__kernelc_dynamic_shared()
; CHECK-NEXT: "align"(ptr [[FLOATS]], i64 64)
; CHECK-NEXT: call void @take(ptr [[FLOATS]])
; CHECK-NEXT: call void @take(ptr [[WORDS]])
define void @arrays() {
  call void @take(ptr @floats)
  call void @take(ptr @words)
  ret void
}

declare void @take(ptr)

attributes #0 = { "kernelc-special"="3" }
attributes #1 = { "kernelc-dynamic-shared" }
