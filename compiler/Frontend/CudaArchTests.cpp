// `__device__` expands to nothing, since it may stand where no attribute can, as in `[] __device__ (int i)
// {}`. So the AST does not know it, and this follows the qualifiers and braces as the tokens pass.
#include "Frontend/CudaArchTests.h"

#include "Frontend/Diagnostics.h"

#include "clang/Basic/DiagnosticSema.h"
#include "clang/Lex/Preprocessor.h"

using namespace clang;

namespace kernelc {
namespace {

enum class Place : std::uint8_t { OutsideFunctions, HostFunction, DeviceFunction };

bool isArchMacro(const Token &Name) { return Name.getIdentifierInfo()->isStr("__CUDA_ARCH__"); }

class ArchTestWatcher final : public PPCallbacks {
public:
  explicit ArchTestWatcher(Preprocessor &PP) : PP(PP) {}

  void see(const Token &Next) {
    if (Next.is(tok::l_brace))
      Places.push_back(placeOfNewBlock());
    else if (Next.is(tok::r_brace) && Places.size() > 1)
      Places.pop_back();
    if (Next.isOneOf(tok::l_brace, tok::r_brace, tok::semi))
      SawDevice = SawHost = FollowsParameters = false;
    FollowsParameters |= Next.is(tok::r_paren);
  }

private:
  Place placeOfNewBlock() const {
    if (SawHost || SawDevice)
      return SawHost ? Place::HostFunction : Place::DeviceFunction;
    return Places.back() == Place::OutsideFunctions && FollowsParameters ? Place::HostFunction
                                                                         : Places.back();
  }

  void MacroExpands(const Token &Name, const MacroDefinition &, SourceRange, const MacroArgs *) override {
    const IdentifierInfo &Macro = *Name.getIdentifierInfo();
    SawDevice |= Macro.isStr("__device__") || Macro.isStr("__global__");
    SawHost |= Macro.isStr("__host__");
    AsksValue |= isArchMacro(Name) && PP.isParsingIfOrElifDirective();
  }

  void Defined(const Token &Name, const MacroDefinition &, SourceRange) override {
    AsksDefined |= isArchMacro(Name);
  }
  void If(SourceLocation At, SourceRange, ConditionValueKind) override { finishTest(At); }
  void Elif(SourceLocation At, SourceRange, ConditionValueKind, SourceLocation) override { finishTest(At); }

  void Ifdef(SourceLocation At, const Token &Name, const MacroDefinition &) override {
    AsksDefined = isArchMacro(Name);
    finishTest(At);
  }
  void Ifndef(SourceLocation At, const Token &Name, const MacroDefinition &Macro) override {
    Ifdef(At, Name, Macro);
  }

  /// Outside functions, a test of the value only asks what the GPU has.
  void finishTest(SourceLocation At) {
    const bool ConcernsHost = Places.back() == Place::OutsideFunctions
                                  ? AsksDefined && !AsksValue
                                  : Places.back() == Place::HostFunction && (AsksDefined || AsksValue);
    AsksDefined = AsksValue = false;
    // That warning of Clang's is in the group -Wcuda-compat, and silent in system headers.
    if (ConcernsHost && !PP.getDiagnostics().isIgnored(clang::diag::warn_kern_is_inline, At))
      reportLines(PP.getDiagnostics(), DiagnosticsEngine::Warning, At, diag::HostSeesCudaArch());
  }

  Preprocessor &PP;
  SmallVector<Place> Places = {Place::OutsideFunctions}; ///< One for each open brace.
  // Of the declaration so far.
  bool SawDevice = false;
  bool SawHost = false;
  bool FollowsParameters = false;
  // Of the directive so far.
  bool AsksDefined = false;
  bool AsksValue = false;
};

} // namespace

std::function<void(const Token &)> warnOfCudaArchTests(Preprocessor &PP) {
  auto Watcher = std::make_unique<ArchTestWatcher>(PP);
  ArchTestWatcher *Watching = Watcher.get();
  PP.addPPCallbacks(std::move(Watcher));
  return [Watching](const Token &Next) { Watching->see(Next); };
}

} // namespace kernelc
