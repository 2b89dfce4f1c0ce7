#include "Frontend/Algorithms.h"

#include "Frontend/Attributes.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/Attr.h"
#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/Expr.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace kernelc {
namespace {

bool isAlgorithm(const FunctionDecl &Function) { return findMark(Function, Mark::Algorithm); }

/// The annotation's arguments, in order.
enum class Flag : std::uint8_t { PrefersDevice, IsRandomAccess };

bool hasFlag(const FunctionDecl &Algorithm, Flag Which) {
  const Expr *Argument = findMark(Algorithm, Mark::Algorithm)->args_begin()[std::size_t(Which)];
  return Argument->EvaluateKnownConstInt(Algorithm.getASTContext()).getBoolValue();
}

/// Reports each mention of a function.
class MentionFinder final : public ConstDynamicRecursiveASTVisitor {
public:
  using Handler = llvm::function_ref<void(const FunctionDecl &, SourceLocation)>;

  explicit MentionFinder(Handler Found) : Found(Found) { ShouldVisitTemplateInstantiations = true; }

  bool VisitDeclRefExpr(const DeclRefExpr *Mention) override { return report(Mention->getDecl(), *Mention); }
  bool VisitMemberExpr(const MemberExpr *Mention) override {
    return report(Mention->getMemberDecl(), *Mention);
  }

private:
  bool report(const ValueDecl *Named, const Expr &Mention) {
    if (const auto *Function = dyn_cast<FunctionDecl>(Named))
      Found(*Function, Mention.getBeginLoc());
    return true;
  }

  Handler Found;
};

SmallVector<const FunctionDecl *> findKernelsOf(const FunctionDecl &Algorithm) {
  SmallVector<const FunctionDecl *> Kernels;
  llvm::SetVector<const FunctionDecl *> Reached;
  Reached.insert(&Algorithm);
  auto Follow = [&](const FunctionDecl &Function, SourceLocation) {
    if (findMark(Function, Mark::Kernel))
      Kernels.push_back(Function.getCanonicalDecl());
    else if (implementsAlgorithm(Function))
      Reached.insert(&Function);
  };
  MentionFinder Finder(Follow);
  for (std::size_t Next = 0; Next < Reached.size(); ++Next)
    Finder.TraverseStmt(Reached[Next]->getBody());
  return Kernels;
}

} // namespace

bool implementsAlgorithm(const FunctionDecl &Function) {
  for (const DeclContext *Scope = &Function; !Scope->isTranslationUnit(); Scope = Scope->getParent()) {
    if (const auto *Around = dyn_cast<FunctionDecl>(Scope); Around && isAlgorithm(*Around))
      return true;
    if (const auto *Space = dyn_cast<NamespaceDecl>(Scope); Space && Space->getName() == "parallel")
      return Space->getQualifiedNameAsString() == "kernelc::detail::parallel";
  }
  return false;
}

AlgorithmUses findAlgorithmUses(ArrayRef<const FunctionDecl *> Algorithms) {
  const ASTContext &Ctx = Algorithms.front()->getASTContext();
  llvm::DenseMap<const FunctionDecl *, SmallVector<SourceLocation, 1>> Places;
  auto Note = [&](const FunctionDecl &Function, SourceLocation Where) {
    if (isAlgorithm(Function))
      Places[Function.getCanonicalDecl()].push_back(Where);
  };
  MentionFinder Finder(Note);
  for (const Decl *Outermost : Ctx.getTranslationUnitDecl()->decls())
    if (!Ctx.getSourceManager().isInSystemHeader(Outermost->getLocation()))
      Finder.TraverseDecl(Outermost);

  AlgorithmUses Uses;
  for (const FunctionDecl *Algorithm : Algorithms) {
    SmallVector<SourceLocation, 1> Called = Places.lookup(Algorithm->getCanonicalDecl());
    // Only a library's header calls it.
    if (Called.empty())
      Called.push_back(Algorithm->getPointOfInstantiation());
    const bool PrefersDevice = hasFlag(*Algorithm, Flag::PrefersDevice);
    if (PrefersDevice && !hasFlag(*Algorithm, Flag::IsRandomAccess))
      llvm::append_range(Uses.Stepping, Called);
    for (const FunctionDecl *Kernel : findKernelsOf(*Algorithm)) {
      AlgorithmCalls &Calls = Uses.ByKernel[Kernel];
      Calls.Names.insert(Algorithm->getQualifiedNameAsString());
      Calls.Places.insert_range(Called);
      Calls.MayRunOnHost &= PrefersDevice;
    }
  }
  return Uses;
}

} // namespace kernelc
