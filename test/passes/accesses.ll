; RUN: %kernelc-opt -passes=accesses -print=accesses %s | FileCheck %s --match-full-lines

; Copying plain elements follows no pointer, and a vector's length gives none away.
; CHECK-LABEL: kernel plain
; CHECK-NEXT: kernel:
; CHECK-NEXT: block:
; CHECK-NEXT: block[0]:
; CHECK-NEXT: block[0][0]: reads writes
; CHECK-NEXT: block[0][8]:
define void @plain(ptr %block) "kernel"="reference<vector<8>>" {
  %vector = load ptr, ptr %block
  %begin = load ptr, ptr %vector
  %end.at = getelementptr i8, ptr %vector, i64 8
  %end = load ptr, ptr %end.at
  %first = ptrtoint ptr %begin to i64
  %last = ptrtoint ptr %end to i64
  %length = sub i64 %last, %first
  %old = load i64, ptr %begin
  %sum = add i64 %old, %length
  store i64 %sum, ptr %begin
  ret void
}

; A member beside a pointer is no pointer.
; CHECK-LABEL: kernel member
; CHECK-NEXT: kernel:
; CHECK-NEXT: block:
; CHECK-NEXT: block[0]: reads
; CHECK-NEXT: block[16]: writes
define void @member(ptr %block) "kernel"="span<{vector<4>, 8}>, span<8>, 8" {
  %in = load ptr, ptr %block
  %out.at = getelementptr i8, ptr %block, i64 16
  %out = load ptr, ptr %out.at
  %i.at = getelementptr i8, ptr %block, i64 32
  %i = load i64, ptr %i.at
  %at = getelementptr [4 x i64], ptr %in, i64 %i, i64 3
  %value = load i64, ptr %at
  store i64 %value, ptr %out
  ret void
}

; Half of a pointer, copied as a float, may be written through later.
; CHECK-LABEL: kernel half
; CHECK-NEXT: kernel: writes-anywhere stores-pointers
; CHECK-NEXT: block:
; CHECK-NEXT: block[0]: deep-reads deep-writes
define void @half(ptr %block) "kernel"="reference<{span<4>}>" {
  %local = alloca ptr
  %holder = load ptr, ptr %block
  %bits = load float, ptr %holder
  store float %bits, ptr %local
  %pointer = load ptr, ptr %local
  store i32 0, ptr %pointer
  ret void
}

; The tables vouch for the pointers in rows, but not for one in a view of bytes.
; CHECK-LABEL: kernel rows
; CHECK-NEXT: kernel:
; CHECK-NEXT: block:
; CHECK-NEXT: block[0]: reads deep-reads deep-writes
; CHECK-LABEL: kernel arena
; CHECK-NEXT: kernel: writes-anywhere
define void @rows(ptr %block) "kernel"="span<vector<4>>" {
  %rows = load ptr, ptr %block
  %row = load ptr, ptr %rows
  store i32 0, ptr %row
  ret void
}
define void @arena(ptr %block) "kernel"="span<1>" {
  %bytes = load ptr, ptr %block
  %pointer = load ptr, ptr %bytes
  store i32 0, ptr %pointer
  ret void
}

; Calls are looked into, and so is a local table of pointers.
; CHECK-LABEL: kernel calls
; CHECK-NEXT: kernel: acquires
; CHECK-NEXT: block:
; CHECK-NEXT: block[0]: reads
; CHECK-NEXT: block[8]: writes
define internal void @wait_and_add(ptr %from, ptr %to) {
  %value = load atomic float, ptr %from acquire, align 4
  %sum = fadd float %value, 1.0
  store float %sum, ptr %to
  ret void
}
define void @calls(ptr %block) "kernel"="pointer<4>, pointer<4>" {
  %table = alloca ptr
  %from = load ptr, ptr %block
  %to.at = getelementptr i8, ptr %block, i64 8
  %to = load ptr, ptr %to.at
  store ptr %to, ptr %table
  %again = load ptr, ptr %table
  call void @wait_and_add(ptr %from, ptr %again)
  ret void
}
