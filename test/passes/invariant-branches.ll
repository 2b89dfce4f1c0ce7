; RUN: %kernelc-opt -passes=invariant-branches %s | FileCheck %s

; Each way gets a loop of one block, though the threads may disagree: the loops have only counting in common.
; CHECK-LABEL: @either(
; CHECK: %is_near = icmp
; CHECK-NEXT: br i1 %is_near
; CHECK-NOT: %is_near
; CHECK-COUNT-2: = load i32
; CHECK-NOT: %is_near
; CHECK-LABEL: @much_in_common(
define ptx_kernel void @either(ptr %tile, ptr %image, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_near = icmp ult i32 %thread, 7
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %join ]
  br i1 %is_near, label %near, label %far
near:
  %from_tile = load i32, ptr %tile
  br label %join
far:
  %from_image = load i32, ptr %image
  br label %join
join:
  %step = phi i32 [ %from_tile, %near ], [ %from_image, %far ]
  %next = add i32 %k, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  store i32 %next, ptr %tile
  ret void
}

; A warp whose threads disagree would make these stores in two loops.
; CHECK: br i1 %is_near, label %near, label %join
define ptx_kernel void @much_in_common(ptr %tile, ptr %out, i32 %n) {
entry:
  %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
  %is_near = icmp ult i32 %thread, 7
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %join ]
  br i1 %is_near, label %near, label %join
near:
  %from_tile = load i32, ptr %tile
  br label %join
join:
  %step = phi i32 [ %from_tile, %near ], [ 1, %loop ]
  store i32 %step, ptr %out
  %next = add i32 %k, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A parameter is the same for all threads, so the two selects can go whatever else the loop does.
; CHECK-LABEL: @clips(
; CHECK-NOT: select
define ptx_kernel void @clips(ptr %tile, i1 %wraps, i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %loop ]
  %x = load i32, ptr %tile
  %low = select i1 %wraps, i32 %x, i32 %k
  %high = select i1 %wraps, i32 %n, i32 %x
  %product = mul i32 %low, %high
  store i32 %product, ptr %tile
  %next = add i32 %k, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A barrier must stay one barrier.
; CHECK-LABEL: @waits(
; CHECK: br i1 %wanted, label %read, label %join
define ptx_kernel void @waits(ptr %tile, i1 %wanted, i32 %n) {
entry:
  br label %loop
loop:
  %k = phi i32 [ 0, %entry ], [ %next, %join ]
  br i1 %wanted, label %read, label %join
read:
  %from_tile = load i32, ptr %tile
  br label %join
join:
  %step = phi i32 [ %from_tile, %read ], [ 1, %loop ]
  call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
  %next = add i32 %k, %step
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
