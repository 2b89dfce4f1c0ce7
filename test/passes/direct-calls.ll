; RUN: %kernelc-opt -passes=reach,direct-calls %s | FileCheck %s

; A function's address becomes a key. A call chooses among the functions of its type, and fails on any other key.
; CHECK-LABEL: define void @through_pointer(
; CHECK: store ptr inttoptr (i64 [[KEY:-?[0-9]+]] to ptr), ptr %block
; CHECK: switch i64 %{{.*}}, label %[[UNKNOWN:[0-9]+]] [
; CHECK-NEXT: i64 [[KEY]], label %[[KNOWN:[0-9]+]]
; CHECK-NEXT: ]
; CHECK: [[UNKNOWN]]:
; CHECK-NEXT: call void @__kernelc_fail(
; CHECK: [[KNOWN]]:
; CHECK-NEXT: call void @takes_int(i32 1)
define void @through_pointer(ptr %block) "kernel"="8" {
  store ptr @takes_int, ptr %block
  store ptr @takes_nothing, ptr %block
  %callee = load ptr, ptr %block
  call void %callee(i32 1)
  ret void
}
define void @takes_int(i32 %value) { ret void }
define void @takes_nothing() { ret void }

; A virtual call chooses among the classes that device code makes, which `Square` is not.
; CHECK-LABEL: define void @virtual_call(
; CHECK-NOT: @square_area
; CHECK: call void @circle_area(ptr %object)
; CHECK-NOT: @square_area
; CHECK: ret void
define void @virtual_call(ptr %object) "kernel"="8" {
  store ptr getelementptr (i8, ptr @_ZTV6Circle, i64 16), ptr %object
  %vtable = load ptr, ptr %object
  call i1 @llvm.type.test(ptr %vtable, metadata !"_ZTS5Shape")
  %method = load ptr, ptr %vtable
  call void %method(ptr %object)
  ret void
}
define void @circle_area(ptr %this) { ret void }
define void @square_area(ptr %this) { ret void }
@_ZTV6Circle = constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @circle_area] }, !type !0
@_ZTV6Square = constant { [3 x ptr] } { [3 x ptr] [ptr null, ptr null, ptr @square_area] }, !type !0
!0 = !{i64 16, !"_ZTS5Shape"}
