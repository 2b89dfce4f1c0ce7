#include "Frontend/Attributes.h"

#include "Frontend/Diagnostics.h"
#include "Support/DiagnosticTable.h"

#include "clang/AST/Attr.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

#include <array>

using namespace clang;

namespace kernelc {
namespace {

constexpr std::array<const char *, 4> PlainNames = {"kernel", "shared", "host_only", "launch_bounds"};
constexpr std::array<const char *, 6> ScopedNames = {"kernelc::kernel",    "kernelc::shared",
                                                     "kernelc::host_only", "kernelc::launch_bounds",
                                                     "kernelc::algorithm", "kernelc::special"};
/// What CUDA's qualifiers expand to. Unlike `[[...]]`, GNU's syntax may stand anywhere among the specifiers.
constexpr std::array<const char *, 4> GnuNames = {"kernelc_kernel", "kernelc_shared", "kernelc_host_only",
                                                  "kernelc_launch_bounds"};

/// `__shared__` may also mark a variable of a namespace, and one that is `extern`.
bool mayBeShared(const VarDecl &Variable, bool IsCuda) {
  if (Variable.getTLSKind())
    return false;
  if (IsCuda)
    return Variable.isLocalVarDecl() || (Variable.isFileVarDecl() && !Variable.isStaticDataMember());
  return Variable.isLocalVarDecl() && !Variable.hasExternalStorage();
}

/// Why `D` cannot carry the mark, or nothing.
std::string findMisuse(const Decl &D, Mark Which, bool IsCuda) {
  if (Which == Mark::HostOnly) {
    const auto *Field = dyn_cast<FieldDecl>(&D);
    if (!Field)
      return diag::MisplacedHostOnly();
    return Field->isBitField() || Field->getParent()->isUnion() ? diag::HostOnlyWithoutAddress() : "";
  }
  if (Which == Mark::Shared) {
    const auto *Variable = dyn_cast<VarDecl>(&D);
    if (!Variable || !mayBeShared(*Variable, IsCuda))
      return IsCuda ? diag::MisplacedCudaShared() : diag::MisplacedShared();
    if (Variable->getType()->isVariablyModifiedType())
      return diag::SharedOfVariableSize();
    return Variable->getType()->isReferenceType() ? diag::SharedReference() : "";
  }
  const auto *Function = dyn_cast<FunctionDecl>(&D);
  if (!Function)
    return Which == Mark::Kernel ? diag::MisplacedKernel() : diag::MisplacedLaunchBounds();
  const auto *Method = dyn_cast<CXXMethodDecl>(Function);
  if (Which == Mark::Kernel && Method && !Method->isStatic() && !Method->isOutOfLine())
    return diag::KernelDeclaredAsMember();
  return "";
}

/// The parser leaves a first argument that is a single name unresolved.
Expr *readArgument(Sema &S, const ParsedAttr &Parsed, unsigned Index) {
  if (Parsed.isArgExpr(Index))
    return Parsed.getArgAsExpr(Index);
  CXXScopeSpec NoScope;
  UnqualifiedId Name;
  Name.setIdentifier(Parsed.getArgAsIdent(Index)->getIdentifierInfo(), Parsed.getArgAsIdent(Index)->getLoc());
  return S.ActOnIdExpression(S.getCurScope(), NoScope, {}, Name, false, false).get();
}

template <Mark Which> class Attribute final : public ParsedAttrInfo {
public:
  Attribute() {
    static constexpr Spelling All[] = {{ParsedAttr::AS_CXX11, PlainNames[std::size_t(Which)]},
                                       {ParsedAttr::AS_CXX11, ScopedNames[std::size_t(Which)]},
                                       {ParsedAttr::AS_GNU, GnuNames[std::size_t(Which)]}};
    Spellings = All;
    if (Which == Mark::LaunchBounds) {
      NumArgs = 1;
      OptArgs = 1;
    }
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Parsed) const override {
    if (const std::string Misuse = findMisuse(*D, Which, Parsed.isGNUAttribute()); !Misuse.empty()) {
      reportError(S.getDiagnostics(), Parsed.getLoc(), Misuse);
      return AttributeNotApplied;
    }
    SmallVector<Expr *, 2> Arguments;
    for (unsigned I = 0; I < Parsed.getNumArgs(); ++I) {
      Arguments.push_back(readArgument(S, Parsed, I));
      if (!Arguments.back())
        return AttributeNotApplied;
    }
    if (!S.ConstantFoldAttrArgs(Parsed, Arguments))
      return AttributeNotApplied;
    D->addAttr(AnnotateAttr::CreateImplicit(S.Context, ScopedNames[std::size_t(Which)], Arguments.data(),
                                            Arguments.size(), Parsed.getRange()));
    // Like a static, a shared variable is one object for all who name it, and lambdas do not capture it.
    if (Which == Mark::Shared && !cast<VarDecl>(D)->hasExternalStorage())
      cast<VarDecl>(D)->setStorageClass(SC_Static);
    // An inline or static kernel may be launched from a file that only declares it.
    if (Which == Mark::Kernel && !D->isTemplated())
      D->addAttr(UsedAttr::CreateImplicit(S.Context));
    return AttributeApplied;
  }
};

} // namespace

void registerAttributes() {
  static const ParsedAttrInfoRegistry::Add<Attribute<Mark::Kernel>> Kernel("kernel", "");
  static const ParsedAttrInfoRegistry::Add<Attribute<Mark::Shared>> Shared("shared", "");
  static const ParsedAttrInfoRegistry::Add<Attribute<Mark::HostOnly>> HostOnly("host_only", "");
  static const ParsedAttrInfoRegistry::Add<Attribute<Mark::LaunchBounds>> Bounds("launch_bounds", "");
}

const AnnotateAttr *findMark(const Decl &D, Mark Which) {
  for (const auto *Annotation : D.specific_attrs<AnnotateAttr>())
    if (Annotation->getAnnotation() == ScopedNames[std::size_t(Which)])
      return Annotation;
  return nullptr;
}

} // namespace kernelc
