#include "Frontend/CudaPragmas.h"

#include "Frontend/AsmStatements.h"
#include "Frontend/CudaArchTests.h"
#include "Frontend/Diagnostics.h"

#include "clang/Lex/HeaderSearch.h"
#include "clang/Lex/Pragma.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace kernelc {
namespace {

/// The toolkit's headers whose device code <kernelc/cuda.hpp> provides.
constexpr llvm::StringLiteral ToolkitHeaders[] = {"builtin_types.h",
                                                  "cooperative_groups.h",
                                                  "cooperative_groups/reduce.h",
                                                  "cooperative_groups/scan.h",
                                                  "cuda.h",
                                                  "cuda_bf16.h",
                                                  "cuda_fp16.h",
                                                  "cuda_pipeline.h",
                                                  "cuda_pipeline_primitives.h",
                                                  "cuda_profiler_api.h",
                                                  "cuda_runtime.h",
                                                  "cuda_runtime_api.h",
                                                  "device_atomic_functions.h",
                                                  "device_functions.h",
                                                  "device_launch_parameters.h",
                                                  "device_types.h",
                                                  "driver_types.h",
                                                  "host_defines.h",
                                                  "math_constants.h",
                                                  "math_functions.h",
                                                  "sm_20_atomic_functions.h",
                                                  "sm_30_intrinsics.h",
                                                  "sm_32_intrinsics.h",
                                                  "sm_60_atomic_functions.h",
                                                  "sm_61_intrinsics.h",
                                                  "vector_functions.h",
                                                  "vector_types.h"};

/// A project may have a header of its own by one of those names, so in quotes it is the toolkit's only if
/// there is none.
class SkipMissingHeaders final : public PPCallbacks {
  bool FileNotFound(StringRef Name) override { return llvm::is_contained(ToolkitHeaders, Name); }
};

/// Clang reads `<<<` as `<<` and `<`, and would only say that it expected an expression.
class ChevronWatcher {
public:
  explicit ChevronWatcher(DiagnosticsEngine &Engine) : Engine(Engine) {}

  void see(const Token &Next) {
    if (Next.is(tok::less) && Shift.isValid())
      reportError(Engine, Shift, diag::ChevronLaunch());
    // `operator<<<T>` names a template's specialisation.
    Shift = Next.is(tok::lessless) && !FollowsOperator ? Next.getLocation() : SourceLocation();
    FollowsOperator = Next.is(tok::kw_operator);
  }

private:
  DiagnosticsEngine &Engine;
  SourceLocation Shift; ///< Of the last token, if that was `<<`.
  bool FollowsOperator = false;
};

/// `#pragma kernelc_cuda`: from here on, the file is CUDA's.
class CudaPragma final : public PragmaHandler {
public:
  CudaPragma() : PragmaHandler("kernelc_cuda") {}

  void HandlePragma(Preprocessor &PP, PragmaIntroducer, Token &) override {
    constexpr StringRef Ours = "kernelc/cuda.hpp";
    HeaderSearch &Headers = PP.getHeaderSearchInfo();
    for (const StringRef Name : ToolkitHeaders)
      Headers.AddIncludeAlias(("<" + Name + ">").str(), Ours);
    Headers.AddIncludeAlias("<cuComplex.h>", "kernelc/detail/cuda/complex.hpp");
    PP.addPPCallbacks(std::make_unique<SkipMissingHeaders>());
    // As a macro, it would break libstdc++'s `__attribute__((__noinline__))`. Clang has the keyword for its
    // own CUDA.
    if (IdentifierInfo *Word = PP.getIdentifierInfo("__noinline__"); Word->getTokenID() == tok::identifier)
      Word->revertIdentifierToTokenID(tok::kw___noinline__);
    PP.setTokenWatcher([ArchTests = warnOfCudaArchTests(PP),
                        Chevrons = ChevronWatcher(PP.getDiagnostics())](const Token &Next) mutable {
      ArchTests(Next);
      Chevrons.see(Next);
    });
  }
};

/// `asm` is a macro for `_Pragma("kernelc_asm")`, which reads the rest of the statement.
class AsmPragma final : public PragmaHandler {
public:
  AsmPragma() : PragmaHandler("kernelc_asm") {}

  void HandlePragma(Preprocessor &PP, PragmaIntroducer Introducer, Token &) override {
    PP.DiscardUntilEndOfDirective();
    rewriteAsmStatement(PP, Introducer.Loc);
  }
};

} // namespace

void registerCudaPragmas() {
  static const PragmaHandlerRegistry::Add<CudaPragma> Cuda("kernelc_cuda", "");
  static const PragmaHandlerRegistry::Add<AsmPragma> Asm("kernelc_asm", "");
}

} // namespace kernelc
