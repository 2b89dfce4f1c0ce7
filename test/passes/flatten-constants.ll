; RUN: %kernelc-opt -passes=flatten-constants %s | FileCheck %s

; CHECK: @half = constant [2 x i8] c"\00A", align 2
@half = constant half 2.5
; CHECK: @odd = constant [4 x i8] c"\01\00\01\00", align 4
@odd = constant i17 65537
; CHECK: @bits = constant [1 x i8] c"\05"
@bits = constant <3 x i1> <i1 true, i1 false, i1 true>
; CHECK: @padded = constant [8 x i8] c"\01\02\03\00\04\00\00\00"
@padded = constant { <3 x i8>, i8 } { <3 x i8> <i8 1, i8 2, i8 3>, i8 4 }
; CHECK: @mixed = constant <{ [1 x i8], ptr, [2 x i8] }> <{ [1 x i8] c"\07", ptr @half, [2 x i8] c"\80?" }>
@mixed = constant <{ i8, ptr, bfloat }> <{ i8 7, ptr @half, bfloat 1.0 }>
