#include "Frontend/IteratorBounds.h"

#include "Frontend/Attributes.h"
#include "Frontend/Instantiator.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/EnterExpressionEvaluationContext.h"
#include "clang/Sema/Sema.h"

using namespace clang;

namespace kernelc {
namespace {

constexpr llvm::StringLiteral Hook = "with_bounds";

class BoundsPasser final : public DynamicRecursiveASTVisitor {
public:
  BoundsPasser(Sema &S, bool IsStrict) : S(S), Ctx(S.Context), IsStrict(IsStrict) {}

  // A template's instances are handed over one by one.
  bool TraverseDecl(Decl *D) override {
    return !D || D->isTemplated() || DynamicRecursiveASTVisitor::TraverseDecl(D);
  }
  bool TraverseLambdaExpr(LambdaExpr *Lambda) override {
    return Lambda->isGenericLambda() || DynamicRecursiveASTVisitor::TraverseLambdaExpr(Lambda);
  }

  bool VisitCallExpr(CallExpr *Call) override {
    const FunctionDecl *Callee = Call->getDirectCallee();
    if (!Callee || !findMark(*Callee, Mark::Algorithm) || !Callee->isInStdNamespace() ||
        Call->containsErrors())
      return true;
    const unsigned Last = Call->getNumArgs() - 1;
    if (!Call->getArg(Last)->isDefaultArgument())
      return true;
    for (unsigned Index = 0; Index < Last; ++Index)
      if (Expr *Container = findContainer(*Call->getArg(Index)); Container && isPlainContainer(*Container))
        Call->setArg(Last, callHook(*Container, *Call->getArg(Last)));
    return true;
  }

private:
  bool givesIterator(const FunctionDecl &Function) const {
    static constexpr llvm::StringLiteral Names[] = {"begin",  "end",  "cbegin",  "cend",
                                                    "rbegin", "rend", "crbegin", "crend"};
    return Function.getIdentifier() &&
           (llvm::is_contained(Names, Function.getName()) || (IsStrict && Function.getName() == "data"));
  }

  /// The `v` of `v.begin()`, `std::end(v) - 1` and the like.
  Expr *findContainer(Expr &Argument) const {
    Expr *Written = Argument.IgnoreUnlessSpelledInSource();
    if (auto *Sum = dyn_cast<BinaryOperator>(Written))
      return Sum->isAdditiveOp() && Sum->getType()->isPointerType() ? findContainer(*Sum->getLHS()) : nullptr;
    auto *Call = dyn_cast<CallExpr>(Written);
    const FunctionDecl *Callee = Call ? Call->getDirectCallee() : nullptr;
    if (!Callee)
      return nullptr;
    if (isa<CXXOperatorCallExpr>(Call) &&
        llvm::is_contained({OO_Plus, OO_Minus}, Callee->getOverloadedOperator()))
      return findContainer(*Call->getArg(0));
    if (!givesIterator(*Callee))
      return nullptr;
    if (auto *Member = dyn_cast<CXXMemberCallExpr>(Call))
      return Member->getImplicitObjectArgument();
    return Callee->isInStdNamespace() && Call->getNumArgs() == 1 ? Call->getArg(0) : nullptr;
  }

  /// Whether naming it again, and asking it for its data and size, changes nothing.
  bool isPlainContainer(const Expr &Container) const {
    const CXXRecordDecl *Class = Container.getType()->getAsCXXRecordDecl();
    return Container.isLValue() && !Container.HasSideEffects(Ctx) &&
           (Class ? S.SourceMgr.isInSystemHeader(Class->getLocation())
                  : Container.getType()->isConstantArrayType());
  }

  Expr *callHook(Expr &Container, Expr &Site) {
    const EnterExpressionEvaluationContext Evaluated(S,
                                                     Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    FunctionDecl *Function =
        Instantiator(S).instantiateHook(Hook, Container.getType().getCanonicalType().getUnqualifiedType());
    if (!Function)
      return &Site;
    const SourceLocation Where = Container.getBeginLoc();
    Expr *Name = DeclRefExpr::Create(Ctx, {}, {}, Function, false, Where, Function->getType(), VK_LValue);
    Expr *Pointer = ImplicitCastExpr::Create(Ctx, Ctx.getPointerType(Function->getType()),
                                             CK_FunctionToPointerDecay, Name, nullptr, VK_PRValue, {});
    return CallExpr::Create(Ctx, Pointer, {&Container, &Site}, Site.getType(), VK_PRValue, Where, {});
  }

  Sema &S;
  ASTContext &Ctx;
  bool IsStrict;
};

} // namespace

void passIteratorBounds(Sema &S, Decl &Parsed, bool IsStrict) {
  if (!S.SourceMgr.isInSystemHeader(Parsed.getLocation()) && Instantiator(S).findHook(Hook))
    BoundsPasser(S, IsStrict).TraverseDecl(&Parsed);
}

} // namespace kernelc
