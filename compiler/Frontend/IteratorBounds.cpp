#include "Frontend/IteratorBounds.h"

#include "Frontend/Attributes.h"
#include "Frontend/Instantiator.h"

#include "clang/AST/DynamicRecursiveASTVisitor.h"
#include "clang/AST/ExprCXX.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Sema/EnterExpressionEvaluationContext.h"
#include "clang/Sema/Sema.h"
#include "llvm/ADT/SetVector.h"

using namespace clang;

namespace kernelc {
namespace {

constexpr llvm::StringLiteral BoundsHook = "with_bounds";

/// Looks through the user's functions that an argument can call, for one that takes the address behind a
/// reference.
class AddressFinder final : public ConstDynamicRecursiveASTVisitor {
public:
  bool findsAddressIn(const Expr &Argument) {
    TraverseStmt(&Argument);
    if (const CXXRecordDecl *Class = Argument.getType()->getAsCXXRecordDecl();
        Class && Class->hasDefinition())
      for (const NamedDecl *Operator :
           Class->lookup(Class->getASTContext().DeclarationNames.getCXXOperatorName(OO_Call)))
        follow(Operator);
    for (std::size_t Next = 0; Next < Reached.size() && !IsFound; ++Next)
      TraverseStmt(Reached[Next]->getBody());
    return IsFound;
  }

  bool VisitUnaryOperator(const UnaryOperator *Operation) override {
    IsFound |= Operation->getOpcode() == UO_AddrOf && isReferred(*Operation->getSubExpr());
    return true;
  }
  // In a generic lambda, `&x` may be a call, and the functions that it names are not chosen yet.
  bool VisitCXXOperatorCallExpr(const CXXOperatorCallExpr *Call) override {
    IsFound |= Call->getOperator() == OO_Amp && Call->getNumArgs() == 1 && isReferred(*Call->getArg(0));
    return true;
  }
  bool VisitOverloadExpr(const OverloadExpr *Candidates) override {
    for (const NamedDecl *Candidate : Candidates->decls())
      follow(Candidate);
    return true;
  }
  bool VisitDeclRefExpr(const DeclRefExpr *Mention) override { return follow(Mention->getDecl()); }
  bool VisitMemberExpr(const MemberExpr *Mention) override { return follow(Mention->getMemberDecl()); }

private:
  static bool isReferred(const Expr &Operand) {
    const auto *Mention = dyn_cast<DeclRefExpr>(Operand.IgnoreParenImpCasts());
    return Mention && Mention->getDecl()->getType()->isReferenceType();
  }

  bool follow(const NamedDecl *Named) {
    const FunctionDecl *Function = Named->getUnderlyingDecl()->getAsFunction();
    if (!Function)
      return true;
    IsFound |=
        Function->isInStdNamespace() && Function->getIdentifier() && Function->getName() == "addressof";
    // An instance of a template may have no body yet.
    if (const FunctionDecl *Pattern = Function->getTemplateInstantiationPattern();
        Pattern && !Function->hasBody())
      Function = Pattern;
    if (!Function->getASTContext().getSourceManager().isInSystemHeader(Function->getLocation()))
      Reached.insert(Function);
    return true;
  }

  llvm::SetVector<const FunctionDecl *> Reached;
  bool IsFound = false;
};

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
    for (unsigned Index = 0; Index < Last; ++Index) {
      Expr &Argument = *Call->getArg(Index);
      Followed.clear();
      if (Expr *Container = findContainer(Argument); Container && isPlainContainer(*Container))
        Call->setArg(Last, callHook(BoundsHook, Container->getType(), {Container, Call->getArg(Last)}));
      else if (!Container && AddressFinder().findsAddressIn(Argument))
        Call->setArg(Last, callHook("with_neighbours", Ctx.VoidTy, Call->getArg(Last)));
    }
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
  Expr *findContainer(Expr &Argument) {
    Expr *Written = Argument.IgnoreUnlessSpelledInSource();
    if (auto *Sum = dyn_cast<BinaryOperator>(Written))
      return Sum->isAdditiveOp() && Sum->getType()->isPointerType() ? findContainer(*Sum->getLHS()) : nullptr;
    if (auto *Mention = dyn_cast<DeclRefExpr>(Written))
      return Mention->getType()->isConstantArrayType() ? Mention : findInitialContainer(*Mention);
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

  /// The `v` of `auto first = v.begin()`, if it is sure to exist wherever `first` does. The variable may have
  /// changed since, which does no harm: bounds apply only to a range that starts within them.
  Expr *findInitialContainer(DeclRefExpr &Mention) {
    auto *Variable = dyn_cast<VarDecl>(Mention.getDecl());
    if (!Variable || !Variable->isLocalVarDecl() || !Variable->hasLocalStorage() || !Variable->getInit() ||
        Variable->isInitCapture() || Mention.refersToEnclosingVariableOrCapture() ||
        !Followed.insert(Variable).second)
      return nullptr;
    Expr *Container = findContainer(*Variable->getInit());
    const auto *Named = Container ? dyn_cast<DeclRefExpr>(Container->IgnoreParenImpCasts()) : nullptr;
    return Named && (isa<ParmVarDecl>(Named->getDecl()) || !Named->getDecl()->getType()->isReferenceType())
               ? Container
               : nullptr;
  }

  /// Whether naming it again, and asking it for its data and size, changes nothing.
  bool isPlainContainer(const Expr &Container) const {
    const CXXRecordDecl *Class = Container.getType()->getAsCXXRecordDecl();
    return Container.isLValue() && !Container.HasSideEffects(Ctx) &&
           (Class ? S.SourceMgr.isInSystemHeader(Class->getLocation())
                  : Container.getType()->isConstantArrayType());
  }

  /// The last argument is the site so far.
  Expr *callHook(StringRef Hook, QualType Type, ArrayRef<Expr *> Arguments) {
    const EnterExpressionEvaluationContext Evaluated(S,
                                                     Sema::ExpressionEvaluationContext::PotentiallyEvaluated);
    FunctionDecl *Function =
        Instantiator(S).instantiateHook(Hook, Type.getCanonicalType().getUnqualifiedType());
    if (!Function)
      return Arguments.back();
    const SourceLocation Where = Arguments.front()->getExprLoc();
    Expr *Name = DeclRefExpr::Create(Ctx, {}, {}, Function, false, Where, Function->getType(), VK_LValue);
    Expr *Pointer = ImplicitCastExpr::Create(Ctx, Ctx.getPointerType(Function->getType()),
                                             CK_FunctionToPointerDecay, Name, nullptr, VK_PRValue, {});
    return CallExpr::Create(Ctx, Pointer, Arguments, Arguments.back()->getType(), VK_PRValue, Where, {});
  }

  Sema &S;
  ASTContext &Ctx;
  bool IsStrict;
  llvm::SmallPtrSet<const VarDecl *, 4>
      Followed; ///< For one argument. An initialiser can name its own variable.
};

} // namespace

void passIteratorBounds(Sema &S, Decl &Parsed, bool IsStrict) {
  if (!S.SourceMgr.isInSystemHeader(Parsed.getLocation()) && Instantiator(S).findHook(BoundsHook))
    BoundsPasser(S, IsStrict).TraverseDecl(&Parsed);
}

} // namespace kernelc
