// `asm` statements whose text is PTX.
#pragma once

#include "clang/Basic/SourceLocation.h"

namespace clang {
class Preprocessor;
}

namespace kernelc {

/// Reads what follows the word `asm` at `Keyword`. The parser then gets a call in place of a PTX statement,
/// and any other use of the word as it was written.
void rewriteAsmStatement(clang::Preprocessor &PP, clang::SourceLocation Keyword);

} // namespace kernelc
