; RUN: %kernelc-opt -passes=warpgroups -target=sm_90a %s | FileCheck %s

; CHECK-LABEL: define void @fails_in_the_loop(
; CHECK-NOT: has_warpgroups
; CHECK: call void @use(i1 false)
define void @fails_in_the_loop(i1 %is_wrong, i1 %goes_on) {
  br label %loop
loop:
  %answer = call i1 @__kernelc_has_warpgroups()
  call void @use(i1 %answer)
  call void @shares_its_tiles()
  br i1 %is_wrong, label %failure, label %next
next:
  br i1 %goes_on, label %loop, label %end
failure:
  call void @fail()
  unreachable
end:
  ret void
}

; CHECK-LABEL: define void @shares_its_tiles(
; CHECK-NEXT: call void @use(i1 false)
define void @shares_its_tiles() {
  %answer = call i1 @__kernelc_has_warpgroups()
  call void @use(i1 %answer)
  ret void
}

; CHECK-LABEL: define void @fails_before_after_and_together(
; CHECK: call void @use(i1 true)
define void @fails_before_after_and_together(i1 %is_wrong, i1 %goes_on) {
  br i1 %is_wrong, label %failure, label %loop
loop:
  %answer = call i1 @__kernelc_has_warpgroups()
  call void @use(i1 %answer)
  br i1 %is_wrong, label %refusal, label %next
next:
  br i1 %goes_on, label %loop, label %after
after:
  br i1 %is_wrong, label %failure, label %end
refusal:
  call void @__kernelc_fail_together()
  unreachable
failure:
  call void @fail()
  unreachable
end:
  ret void
}

define void @__kernelc_fail_together() {
  call void @fail()
  unreachable
}

define void @fail() {
  call void @__kernelc_exit()
  unreachable
}

declare i1 @__kernelc_has_warpgroups()
declare void @__kernelc_exit()
declare void @use(i1)
