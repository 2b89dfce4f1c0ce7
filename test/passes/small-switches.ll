; RUN: %kernelc-opt -passes=small-switches %s | FileCheck %s

; CHECK-LABEL: @counts(
; CHECK-NOT: switch
; CHECK: [[IS_A:%.*]] = icmp eq i8 %letter, 65
; CHECK-NEXT: [[UPPER:%.*]] = select i1 [[IS_A]], i32 %more_a, i32 %a
; CHECK-NEXT: [[IS_SMALL_A:%.*]] = icmp eq i8 %letter, 97
; CHECK-NEXT: [[A:%.*]] = select i1 [[IS_SMALL_A]], i32 %more_a, i32 [[UPPER]]
; CHECK-NEXT: [[IS_B:%.*]] = icmp eq i8 %letter, 98
; CHECK-NEXT: [[B:%.*]] = select i1 [[IS_B]], i32 %more_b, i32 %b
; CHECK-NEXT: mul i32 [[A]], [[B]]
define i32 @counts(i8 %letter, i32 %a, i32 %b) {
entry:
  switch i8 %letter, label %done [ i8 65, label %is_a  i8 97, label %is_a  i8 98, label %is_b  i8 99, label %done ]
is_a:
  %more_a = add i32 %a, 1
  br label %done
is_b:
  %more_b = add i32 %b, 1
  br label %done
done:
  %new_a = phi i32 [ %a, %entry ], [ %a, %entry ], [ %more_a, %is_a ], [ %a, %is_b ]
  %new_b = phi i32 [ %b, %entry ], [ %b, %entry ], [ %b, %is_a ], [ %more_b, %is_b ]
  %product = mul i32 %new_a, %new_b
  ret i32 %product
}

; A load or a division may be invalid in the other cases.
; CHECK-LABEL: @loads(
; CHECK: switch
; CHECK-LABEL: @divides(
; CHECK: switch
define i32 @loads(i32 %kind, ptr %p) {
entry:
  switch i32 %kind, label %done [ i32 0, label %load ]
load:
  %loaded = load i32, ptr %p
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %loaded, %load ]
  ret i32 %result
}

define i32 @divides(i32 %kind) {
entry:
  switch i32 %kind, label %divide [ i32 0, label %done ]
divide:
  %share = udiv i32 100, %kind
  br label %done
done:
  %result = phi i32 [ 0, %entry ], [ %share, %divide ]
  ret i32 %result
}
