; RUN: %kernelc-opt -passes=address-tables %s | FileCheck %s --implicit-check-not=@buffers --implicit-check-not=@outer
; RUN: %kernelc-opt -passes=switch-tables %s | FileCheck %s

@tile = internal addrspace(3) global [8 x i32] undef
@buffers = internal constant [1 x ptr] [ptr addrspacecast (ptr addrspace(3) @tile to ptr)]
@outer = internal constant ptr @buffers

; PTX can hold the address of another constant.
; CHECK: @names = internal constant ptr @text
@text = internal constant [2 x i8] c"a\00"
@names = internal constant ptr @text

; A callee gets the table from its caller.
; CHECK-LABEL: define internal ptr @first(ptr %0)
; CHECK-NEXT: load ptr, ptr %0
define internal ptr @first() memory(none) {
  %inner = load ptr, ptr @outer
  ret ptr %inner
}

declare void @use(ptr, ptr)

; The thread builds the table, and the one that leads to it. Its calls may now read its locals.
; CHECK-LABEL: define void @root()
; CHECK: [[INNER:%.*]] = alloca [1 x ptr]
; CHECK: [[OUTER:%.*]] = alloca ptr
; CHECK-DAG: store ptr [[INNER]], ptr [[OUTER]]
; CHECK-DAG: store ptr addrspacecast (ptr addrspace(3) @tile to ptr), ptr [[INNER]]
; CHECK: call ptr @first(ptr [[OUTER]])
; CHECK-NEXT: {{^ *}}call void @use
define void @root() {
  %table = tail call ptr @first()
  tail call void @use(ptr %table, ptr @names)
  ret void
}
