// The errors that the front end finds in the AST.
#pragma once

#include "clang/Basic/Diagnostic.h"

namespace kernelc {

/// Reports `Text` as an error at `Where`; each further line of it becomes a note.
inline void reportError(clang::DiagnosticsEngine &Engine, clang::SourceLocation Where,
                        const llvm::Twine &Text) {
  const std::string Lines = Text.str();
  auto Level = clang::DiagnosticsEngine::Error;
  for (llvm::StringRef Rest = Lines; !Rest.empty(); Level = clang::DiagnosticsEngine::Note) {
    auto [Line, Next] = Rest.split('\n');
    Engine.Report(Where, Engine.getCustomDiagID(Level, "%0")) << Line;
    Rest = Next;
  }
}

} // namespace kernelc
