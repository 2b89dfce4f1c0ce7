; With -g, the CPU device keeps all debug information, and a GPU keeps the lines.
; RUN: %kernelc-opt -passes=debug-info -g -target=cpu %s | FileCheck %s --check-prefix=ALL
; RUN: %kernelc-opt -passes=debug-info -g %s | FileCheck %s --check-prefix=LINES --implicit-check-not=DILocalVariable
; RUN: %kernelc-opt -passes=debug-info %s | FileCheck %s --check-prefix=NONE

; ALL: !DILocalVariable(name: "block"
; LINES: emissionKind: DebugDirectivesOnly
; LINES: !DILocation(line: 7,
; NONE: ret void{{$}}
define void @body(ptr %block) "kernel" !dbg !3 {
    #dbg_value(ptr %block, !4, !DIExpression(), !5)
  ret void, !dbg !5
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "body.cpp", directory: ".")
!3 = distinct !DISubprogram(name: "body", file: !2, type: !DISubroutineType(types: !{}), unit: !1,
                            spFlags: DISPFlagDefinition)
!4 = !DILocalVariable(name: "block", scope: !3)
!5 = !DILocation(line: 7, scope: !3)
