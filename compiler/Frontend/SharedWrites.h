#pragma once

namespace clang {
class ASTContext;
class CallExpr;
} // namespace clang

namespace kernelc {

/// If this is a call of a parallel loop or algorithm whose lambda writes the same variable in every
/// iteration, warns of that.
void warnOfSharedWrites(const clang::CallExpr &Call, clang::ASTContext &Ctx);

} // namespace kernelc
