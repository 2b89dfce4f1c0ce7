; RUN: %kernelc-opt -passes=math-tables %s | FileCheck %s

; CHECK: @[[COPY:table.+]] = internal addrspace(1) constant [2 x i32] [i32 3, i32 5]
@table = internal addrspace(4) constant [2 x i32] [i32 3, i32 5]
@unknown = external addrspace(4) constant [2 x i32]

; CHECK-LABEL: @look_up(
; CHECK: %[[PLACE:.*]] = getelementptr i32, ptr addrspace(1) @[[COPY]], i64 %index
; CHECK: load i32, ptr addrspace(1) %[[PLACE]]
define i32 @look_up(i64 %index) {
  %place = getelementptr i32, ptr addrspace(4) @table, i64 %index
  %value = load i32, ptr addrspace(4) %place
  ret i32 %value
}

; A table whose contents are not known cannot be copied.
; CHECK-LABEL: @look_up_unknown(
; CHECK: load i32, ptr addrspace(4) @unknown
define i32 @look_up_unknown() {
  %value = load i32, ptr addrspace(4) @unknown
  ret i32 %value
}
