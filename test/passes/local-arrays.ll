; RUN: %kernelc-opt -passes=local-arrays %s | FileCheck %s

; CHECK-LABEL: @freed(
; CHECK-NOT: alloca
; CHECK: store i32 %given, ptr %out
define void @freed(ptr %out, i32 %given) {
start:
  %array = alloca [64 x i32]
  br label %loop
loop:
  %index = phi i32 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr i32, ptr %array, i32 %index
  store i32 %given, ptr %place
  %next = add nuw i32 %index, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %loop, label %done
done:
  %last = getelementptr i32, ptr %array, i32 63
  %value = load i32, ptr %last
  store i32 %value, ptr %out
  ret void
}

; One index that unrolling cannot make a constant keeps the array in memory, so the loop stays too.
; CHECK-LABEL: @any_index(
; CHECK: alloca
; CHECK: phi i32
define void @any_index(ptr %out, i32 %given) {
start:
  %array = alloca [64 x i32]
  br label %loop
loop:
  %index = phi i32 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr i32, ptr %array, i32 %index
  store i32 %given, ptr %place
  %next = add nuw i32 %index, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %loop, label %done
done:
  %last = getelementptr i32, ptr %array, i32 %given
  %value = load i32, ptr %last
  store i32 %value, ptr %out
  ret void
}

; So does a loop of unknown length.
; CHECK-LABEL: @any_length(
; CHECK: alloca
; CHECK: phi i32
define void @any_length(ptr %out, i32 %given) {
start:
  %array = alloca [64 x i32]
  br label %loop
loop:
  %index = phi i32 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr i32, ptr %array, i32 %index
  store i32 %given, ptr %place
  %next = add nuw i32 %index, 1
  %more = icmp ult i32 %next, %given
  br i1 %more, label %loop, label %done
done:
  %last = getelementptr i32, ptr %array, i32 0
  %value = load i32, ptr %last
  store i32 %value, ptr %out
  ret void
}

; This would not fit in registers.
; CHECK-LABEL: @large(
; CHECK: alloca
; CHECK: phi i32
define void @large(ptr %out, i32 %given) {
start:
  %array = alloca [200 x i32]
  br label %loop
loop:
  %index = phi i32 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr i32, ptr %array, i32 %index
  store i32 %given, ptr %place
  %next = add nuw i32 %index, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %loop, label %done
done:
  %last = getelementptr i32, ptr %array, i32 63
  %value = load i32, ptr %last
  store i32 %value, ptr %out
  ret void
}

; The author has asked for the loop to stay.
; CHECK-LABEL: @forbidden(
; CHECK: alloca
; CHECK: phi i32
define void @forbidden(ptr %out, i32 %given) {
start:
  %array = alloca [64 x i32]
  br label %loop
loop:
  %index = phi i32 [ 0, %start ], [ %next, %loop ]
  %place = getelementptr i32, ptr %array, i32 %index
  store i32 %given, ptr %place
  %next = add nuw i32 %index, 1
  %more = icmp ult i32 %next, 64
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  %last = getelementptr i32, ptr %array, i32 63
  %value = load i32, ptr %last
  store i32 %value, ptr %out
  ret void
}
!0 = distinct !{!0, !{!"llvm.loop.unroll.disable"}}
