; RUN: %kernelc-opt -passes=printf %s | FileCheck %s

@wide = private constant [4 x i8] c"%zu\00"
@short = private constant [4 x i8] c"%hd\00"

; Each format that a call may choose is rewritten into one that the driver knows.
; CHECK-DAG: constant [5 x i8] c"%llu\00"
; CHECK-DAG: constant [3 x i8] c"%d\00"
; CHECK-LABEL: define i32 @choose(
; CHECK-COUNT-2: icmp eq ptr %format
define i32 @choose(i1 %condition, i64 %number) {
  %format = select i1 %condition, ptr @wide, ptr @short
  %result = call i32 (ptr, ...) @printf(ptr %format, i64 %number)
  ret i32 %result
}

declare i32 @printf(ptr, ...)
