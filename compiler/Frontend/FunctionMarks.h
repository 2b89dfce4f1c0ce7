// Writes into device IR what later stages must know about each function's source.
#pragma once

namespace clang {
class FunctionDecl;
} // namespace clang

namespace llvm {
class Function;
}

namespace kernelc {

/// For a function of the user's. Marks what in its source no device can run, such as a `catch`, and what
/// needs a pass's care. Reports at once a direct call of a kernel, and a loop whose iterations plainly race.
void markSourceProblems(const clang::FunctionDecl &Source, llvm::Function &F);

/// Notes the raw pointer members that the function's source names; see Analysis/NamedMembers.h.
void markNamedMembers(const clang::FunctionDecl &Source, llvm::Function &F);

} // namespace kernelc
