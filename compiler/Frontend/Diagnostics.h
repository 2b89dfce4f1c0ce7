// The errors that the front end finds in the AST.
#pragma once

#include "Support/DiagnosticTable.h"

#include "clang/Basic/Diagnostic.h"
#include "clang/Basic/DiagnosticFrontend.h"

namespace kernelc {

/// Reports `Text` at `Where`; each further line of it becomes a note.
inline void reportLines(clang::DiagnosticsEngine &Engine, clang::DiagnosticsEngine::Level Level,
                        clang::SourceLocation Where, const llvm::Twine &Text) {
  const std::string Lines = Text.str();
  for (llvm::StringRef Rest = Lines; !Rest.empty(); Level = clang::DiagnosticsEngine::Note) {
    auto [Line, Next] = Rest.split('\n');
    Engine.Report(Where, Engine.getCustomDiagID(Level, "%0")) << Line;
    Rest = Next;
  }
}

inline void reportError(clang::DiagnosticsEngine &Engine, clang::SourceLocation Where,
                        const llvm::Twine &Text) {
  reportLines(Engine, clang::DiagnosticsEngine::Error, Where, Text);
}

/// Clang's own warning that an optimisation which was asked for has failed is the nearest, so its switches
/// apply.
inline bool wantsHostWarning(const clang::DiagnosticsEngine &Engine, clang::SourceLocation Where) {
  return !Engine.isIgnored(clang::diag::warn_fe_backend_optimization_failure, Where);
}

/// Says why a call under `--stdpar` runs on the host. The remedies in `Problem` are left out, since it works.
inline void reportHostCall(clang::DiagnosticsEngine &Engine, clang::SourceLocation Where,
                           llvm::StringRef Problem) {
  if (wantsHostWarning(Engine, Where))
    Engine.Report(Where, Engine.getCustomDiagID(clang::DiagnosticsEngine::Warning, "%0"))
        << diag::RunsOnHost(Problem.split('\n').first);
}

} // namespace kernelc
