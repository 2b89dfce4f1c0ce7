; RUN: %kernelc-opt -passes=support %s | FileCheck %s --implicit-check-not=@strcmp
target triple = "x86_64-pc-linux-gnu"

; CHECK: @raise = global double 2.0

; A fortified call loses its check, and an alias becomes what it stands for.
; CHECK-LABEL: define i64 @caller(
; CHECK-NEXT: call ptr @strcpy(ptr %to, ptr %from)
; CHECK-NEXT: call i64 @strlen(ptr %to)
define i64 @caller(ptr %to, ptr %from) {
  call ptr @__strcpy_chk(ptr %to, ptr %from, i64 16)
  %length = call i64 @measure(ptr %to)
  ret i64 %length
}
declare ptr @__strcpy_chk(ptr, ptr, i64)
@measure = alias i64(ptr), ptr @strlen

; The library's definition replaces the program's.
; CHECK: define {{.*}} @strlen(
; CHECK-NOT: ret i64 12345
define i64 @strlen(ptr %text) {
  ret i64 12345
}

; A variable keeps its value, although the library has a function of that name.
@raise = global double 2.0
