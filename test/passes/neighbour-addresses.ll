; RUN: %kernelc-opt -passes=neighbour-addresses %s | FileCheck %s

; CHECK-LABEL: @stencil(
; CHECK: store float 0.0{{.*}}, ptr %centre
; CHECK-NEXT: [[LEFT:%.*]] = getelementptr i8, ptr %centre, i64 -4
; CHECK-NEXT: store float 1.0{{.*}}, ptr [[LEFT]]
; CHECK-NEXT: [[BELOW:%.*]] = getelementptr i8, ptr %centre, i64 2048
; CHECK-NEXT: store float 2.0{{.*}}, ptr [[BELOW]]
define void @stencil(ptr %a, i32 %x, i32 %y) {
  %row = shl nsw i32 %y, 9
  %i = add nsw i32 %row, %x
  %wide = sext i32 %i to i64
  %centre = getelementptr float, ptr %a, i64 %wide
  store float 0.0, ptr %centre
  %before = add nsw i32 %x, -1
  %j = add nsw i32 %before, %row
  %wide_j = zext nneg i32 %j to i64
  %left = getelementptr float, ptr %a, i64 %wide_j
  store float 1.0, ptr %left
  %next_y = add nsw i32 %y, 1
  %wide_y = sext i32 %next_y to i64
  %wide_x = sext i32 %x to i64
  %below = getelementptr [512 x float], ptr %a, i64 %wide_y, i64 %wide_x
  store float 2.0, ptr %below
  ret void
}

; A sum that may wrap, in the sense in which it is extended, may be anywhere.
; CHECK-LABEL: @wraps(
; CHECK-NOT: getelementptr i8
; CHECK: ret void
define void @wraps(ptr %a, i32 %x) {
  %signed = sext i32 %x to i64
  %first = getelementptr float, ptr %a, i64 %signed
  store float 0.0, ptr %first
  %j = add nuw i32 %x, 1
  %signed_j = sext i32 %j to i64
  %second = getelementptr float, ptr %a, i64 %signed_j
  store float 1.0, ptr %second
  %unsigned = zext i32 %x to i64
  %third = getelementptr float, ptr %a, i64 %unsigned
  store float 2.0, ptr %third
  %k = add nsw i32 %x, 1
  %unsigned_k = zext i32 %k to i64
  %fourth = getelementptr float, ptr %a, i64 %unsigned_k
  store float 3.0, ptr %fourth
  ret void
}

; The address of an access that did not run may have overflowed, so guarded ones share a 64-bit sum.
; CHECK-LABEL: @guarded(
; CHECK: [[X:%.*]] = sext i32 %x to i64
; CHECK-NEXT: [[BYTES:%.*]] = mul i64 [[X]], 4
; CHECK-NEXT: [[SUM:%.*]] = getelementptr i8, ptr %a, i64 [[BYTES]]
; CHECK: inside:
; CHECK-NEXT: [[NEXT:%.*]] = getelementptr i8, ptr [[SUM]], i64 4
; CHECK-NEXT: store float 0.0{{.*}}, ptr [[NEXT]]
; CHECK: store float 1.0{{.*}}, ptr [[SUM]]
define void @guarded(ptr %a, i32 %x, i1 %has_next) {
entry:
  %j = add nsw i32 %x, 1
  %wide_j = sext i32 %j to i64
  %next = getelementptr float, ptr %a, i64 %wide_j
  br i1 %has_next, label %inside, label %done
inside:
  store float 0.0, ptr %next
  br label %done
done:
  %wide = sext i32 %x to i64
  %here = getelementptr float, ptr %a, i64 %wide
  store float 1.0, ptr %here
  ret void
}
