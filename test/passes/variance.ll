; RUN: %kernelc-opt -print=variance %s | FileCheck %s

; A bounds check before any effect is a guard, and parts no threads.
; CHECK: start: guards
; CHECK-NEXT: varies %thread
; CHECK-NEXT: common %limit
; A branch on a thread's own data does, until the paths meet.
; CHECK: inside: forks
; CHECK: negative: apart
; CHECK-NEXT: varies %doubled
; CHECK: joined:{{$}}
; CHECK-NEXT: varies %result
; CHECK-NEXT: common %again
define ptx_kernel void @parts(ptr %count, ptr %values) {
start:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %limit = load i32, ptr %count
  %is_inside = icmp ult i32 %thread, %limit
  br i1 %is_inside, label %inside, label %done
inside:
  %place = getelementptr i32, ptr %values, i32 %thread
  %value = load i32, ptr %place
  %is_negative = icmp slt i32 %value, 0
  br i1 %is_negative, label %negative, label %joined
negative:
  %doubled = add i32 %limit, %limit
  br label %joined
joined:
  %result = phi i32 [ 0, %inside ], [ 1, %negative ]
  %again = add i32 %limit, 1
  br label %done
done:
  ret void
}

; A return between two loops is still a guard. One after the last loop is too late to start again.
; CHECK: between: guards
; CHECK: after: forks
; CHECK: report: apart
define ptx_kernel void @returns_late(i32 %count, ptr %out) {
start:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  br label %first
first:
  %i = phi i32 [ 0, %start ], [ %next_i, %first ]
  %next_i = add i32 %i, 1
  %more_i = icmp ult i32 %next_i, %count
  br i1 %more_i, label %first, label %between
between:
  %is_inside = icmp ult i32 %thread, %count
  br i1 %is_inside, label %second, label %done
second:
  %k = phi i32 [ 0, %between ], [ %next_k, %second ]
  %next_k = add i32 %k, 1
  %more_k = icmp ult i32 %next_k, %count
  br i1 %more_k, label %second, label %after
after:
  %is_first = icmp eq i32 %thread, 0
  br i1 %is_first, label %report, label %done
report:
  store i32 %next_k, ptr %out
  br label %done
done:
  ret void
}
