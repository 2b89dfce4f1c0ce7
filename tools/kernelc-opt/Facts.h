// A .ll file has no AST behind it, so its facts are read from the IR:
//
//     define void @k(ptr %block) "kernel"="4, span<4>, reference<{8, vector<4>}>"
//
// is the body of a kernel with three parameters. A number is that many plain bytes, braces are a struct, and
// the kinds are pointer, reference, unique, span, buffer, vector and string. A `ptx_kernel` function is the
// tuned entry of a kernel of its own, and each global variable holds plain bytes.
#pragma once

#include "Pipeline/Compilation.h"

namespace kernelc {

/// Fills in `C.Facts` and `K.Kernels` from `K.IR`.
llvm::Error readFacts(Compilation &C, Code &K);

} // namespace kernelc
