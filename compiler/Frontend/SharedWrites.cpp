// A warning must not cry wolf, so this looks only at what is plain from the lambda's own text: statements
// that no condition guards, that come before any way out and any lock, and that write a variable of the
// enclosing code by name.
#include "Frontend/SharedWrites.h"

#include "Frontend/Attributes.h"
#include "Frontend/Diagnostics.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/AST/StmtOpenMP.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/ADT/StringExtras.h"

using namespace clang;

namespace kernelc {

/// Whether its class is the standard library's or kernelc's, whose operators mean what they usually do.
static bool isStandardClass(const Expr &Object) {
  const CXXRecordDecl *Class = Object.IgnoreParenImpCasts()->getType()->getAsCXXRecordDecl();
  return Class &&
         (Class->isInStdNamespace() || StringRef(Class->getQualifiedNameAsString()).starts_with("kernelc::"));
}

/// The operand of `*pointer` or `pointer->`, unless a class of the program's own gives that its meaning.
static const Expr *findPointer(const Expr &E) {
  if (const auto *Builtin = dyn_cast<UnaryOperator>(&E); Builtin && Builtin->getOpcode() == UO_Deref)
    return Builtin->getSubExpr();
  const auto *Call = dyn_cast<CXXOperatorCallExpr>(&E);
  return Call && llvm::is_contained({OO_Star, OO_Arrow}, Call->getOperator()) && Call->getNumArgs() == 1 &&
                 isStandardClass(*Call->getArg(0))
             ? Call->getArg(0)
             : nullptr;
}

/// The two sides of `array[index]`, unless a class of the program's own gives that its meaning.
static std::pair<const Expr *, const Expr *> splitSubscript(const Expr &E) {
  if (const auto *Builtin = dyn_cast<ArraySubscriptExpr>(&E))
    return {Builtin->getBase(), Builtin->getIdx()};
  if (const auto *Call = dyn_cast<CXXOperatorCallExpr>(&E); Call && Call->getOperator() == OO_Subscript &&
                                                            Call->getNumArgs() == 2 &&
                                                            isStandardClass(*Call->getArg(0)))
    return {Call->getArg(0), Call->getArg(1)};
  return {};
}

/// `sum`, `totals.sum`, `*total`, `totals[0]` or a member of `this`; empty if the expression can differ
/// between iterations.
static std::string nameOfShared(const Expr &Target, const FunctionDecl &Lambda) {
  const Expr *Plain = Target.IgnoreParenImpCasts();
  if (const auto *Name = dyn_cast<DeclRefExpr>(Plain)) {
    const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
    const bool IsOutside = Variable && Variable->getTLSKind() == VarDecl::TLS_None &&
                           (Variable->hasGlobalStorage() || Variable->getDeclContext() != &Lambda);
    return IsOutside ? Variable->getNameAsString() : "";
  }
  if (const Expr *Operand = findPointer(*Plain)) {
    const std::string Pointer = nameOfShared(*Operand, Lambda);
    const auto *Call = dyn_cast<CXXOperatorCallExpr>(Plain);
    return Pointer.empty() || (Call && Call->getOperator() == OO_Arrow) ? Pointer : "*" + Pointer;
  }
  if (const auto [Array, Index] = splitSubscript(*Plain); Array) {
    const std::optional<llvm::APSInt> Known = Index->getIntegerConstantExpr(Lambda.getASTContext());
    const std::string Holder = nameOfShared(*Array, Lambda);
    return Holder.empty() || !Known ? "" : Holder + "[" + llvm::toString(*Known, 10) + "]";
  }
  const auto *Access = dyn_cast<MemberExpr>(Plain);
  if (!Access)
    return "";
  const std::string Member = Access->getMemberDecl()->getNameAsString();
  if (isa<CXXThisExpr>(Access->getBase()->IgnoreParenImpCasts()))
    return Member;
  const std::string Holder = nameOfShared(*Access->getBase(), Lambda);
  return Holder.empty() ? "" : Holder + (Access->isArrow() ? "->" : ".") + Member;
}

static bool hasCalls(const Stmt *S) {
  return S && (isa<CallExpr, AtomicExpr, AsmStmt, OMPExecutableDirective>(S) ||
               llvm::any_of(S->children(), hasCalls));
}

/// A class outside the standard library may well do its own locking, unless it holds only numbers and `Write`
/// runs an operator that calls nothing.
static bool isPlainValue(QualType Type, const Expr &Write) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class)
    return !Type->isAtomicType() && !Type.isVolatileQualified();
  if (Class->isEmpty()) // Such as that of `std::ignore`.
    return false;
  if (Class->isInStdNamespace())
    return !Class->getName().contains("atomic");
  const auto *Call = dyn_cast<CallExpr>(&Write);
  const FunctionDecl *Operator = Call ? Call->getDirectCallee() : nullptr;
  if (const FunctionDecl *Pattern = Operator ? Operator->getTemplateInstantiationPattern() : nullptr)
    Operator = Pattern;
  return Operator && (Operator->isDefaulted() || (Operator->hasBody() && !hasCalls(Operator->getBody()))) &&
         llvm::all_of(Class->fields(), [](const FieldDecl *Field) {
           return Field->getType()->getBaseElementTypeUnsafe()->isArithmeticType();
         });
}

/// What the expression itself writes, unless all threads would write the same constant.
static const Expr *findTarget(const Expr *Plain, const ASTContext &Ctx) {
  if (const auto *Step = dyn_cast<UnaryOperator>(Plain); Step && Step->isIncrementDecrementOp())
    return Step->getSubExpr();
  if (const auto *Assignment = dyn_cast<BinaryOperator>(Plain); Assignment && Assignment->isAssignmentOp())
    return Assignment->isCompoundAssignmentOp() || !Assignment->getRHS()->isEvaluatable(Ctx)
               ? Assignment->getLHS()
               : nullptr;
  if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(Plain); Operator && Operator->isAssignmentOp())
    return Operator->getArg(0);
  if (const auto *Call = dyn_cast<CXXMemberCallExpr>(Plain);
      Call && Call->getMethodDecl() && isStandardClass(*Call->getImplicitObjectArgument()) &&
      llvm::is_contained({"push_back", "emplace_back", "append"}, Call->getMethodDecl()->getNameAsString()))
    return Call->getImplicitObjectArgument();
  return nullptr;
}

/// Whether what follows may run in some iterations only, or under a lock.
static bool mayGuardTheRest(const Stmt *S) {
  if (!S || isa<LambdaExpr>(S))
    return false;
  if (isa<ReturnStmt, GotoStmt, BreakStmt, ContinueStmt, WhileStmt, DoStmt, CXXThrowExpr>(S))
    return true;
  if (const auto *Call = dyn_cast<CallExpr>(S); Call && Call->getDirectCallee())
    if (const std::string Name = Call->getDirectCallee()->getNameAsString();
        StringRef(Name).starts_with("lock") || StringRef(Name).starts_with("acquire"))
      return true;
  if (const auto *Made = dyn_cast<CXXConstructExpr>(S))
    if (const StringRef Name = Made->getConstructor()->getParent()->getName();
        Name.ends_with("lock") || Name.ends_with("guard"))
      return true;
  return llvm::any_of(S->children(), mayGuardTheRest);
}

/// Looks at the parts of an expression that are always evaluated, such as `count++` in `out[count++] = x`.
static void visitExpression(const Expr &E, const FunctionDecl &Lambda, ASTContext &Ctx) {
  const auto *Binary = dyn_cast<BinaryOperator>(&E);
  if (isa<AbstractConditionalOperator, LambdaExpr, StmtExpr, UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(E) ||
      (Binary && Binary->isLogicalOp()))
    return;
  const Expr *Target = findTarget(&E, Ctx);
  if (Target && isPlainValue(Target->IgnoreParenImpCasts()->getType(), E))
    if (const std::string Name = nameOfShared(*Target, Lambda); !Name.empty())
      reportLines(Ctx.getDiagnostics(), DiagnosticsEngine::Warning, Target->getExprLoc(),
                  diag::SharedWrite(Name));
  for (const Stmt *Part : E.children())
    if (const auto *Operand = dyn_cast_or_null<Expr>(Part))
      visitExpression(*Operand, Lambda, Ctx);
}

/// Returns whether the statements after this one are worth a look.
static bool visit(const Stmt &S, const FunctionDecl &Lambda, ASTContext &Ctx) {
  if (const auto *Block = dyn_cast<CompoundStmt>(&S))
    return llvm::all_of(Block->body(), [&](const Stmt *Inner) { return visit(*Inner, Lambda, Ctx); });
  if (const auto *Loop = dyn_cast<ForStmt>(&S))
    return visit(*Loop->getBody(), Lambda, Ctx) && (!Loop->getInc() || visit(*Loop->getInc(), Lambda, Ctx));
  if (const auto *Loop = dyn_cast<CXXForRangeStmt>(&S))
    return visit(*Loop->getBody(), Lambda, Ctx);
  if (const auto *Whole = dyn_cast<Expr>(&S))
    visitExpression(*Whole, Lambda, Ctx);
  if (isa<DeclStmt>(S))
    for (const Stmt *Initializer : S.children())
      if (const auto *Value = dyn_cast_or_null<Expr>(Initializer))
        visitExpression(*Value, Lambda, Ctx);
  return !mayGuardTheRest(&S);
}

static bool hasAtMostOneIteration(const Expr &Extents, const ASTContext &Ctx) {
  auto IsAtMostOne = [&](const Expr *Count) {
    Expr::EvalResult Known;
    return Count->EvaluateAsInt(Known, Ctx) && Known.Val.getInt() <= 1;
  };
  const auto *Made = dyn_cast<CXXConstructExpr>(Extents.IgnoreImplicit());
  return Made ? llvm::all_of(Made->arguments(), IsAtMostOne) : IsAtMostOne(&Extents);
}

/// `std::execution::seq` or `unseq`, as `--stdpar` defines them.
static bool isSequentialPolicy(QualType Type) {
  const auto *Policy = dyn_cast_or_null<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl());
  if (!Policy || Policy->getQualifiedNameAsString() != "kernelc::detail::parallel::policy")
    return false;
  const TemplateArgument &Kind = Policy->getTemplateArgs()[0];
  return llvm::any_of(Kind.getIntegralType()->getAsEnumDecl()->enumerators(),
                      [&](const EnumConstantDecl *Named) {
                        return llvm::APSInt::isSameValue(Named->getInitVal(), Kind.getAsIntegral()) &&
                               llvm::is_contained({"seq", "unseq"}, Named->getName());
                      });
}

/// Whether the call runs the functions that it is given in many threads.
static bool isParallelLoop(const CallExpr &Call, const ASTContext &Ctx) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || !Callee->getIdentifier() || Call.getNumArgs() < 2)
    return false;
  if (findMark(*Callee, Mark::Algorithm))
    return !isSequentialPolicy(Call.getArg(0)->getType());
  if (!llvm::is_contained({"parallel_for", "parallel_for_async", "transform_reduce"}, Callee->getName()) ||
      !StringRef(Callee->getQualifiedNameAsString()).starts_with("kernelc::"))
    return false;
  return !hasAtMostOneIteration(*Call.getArg(Callee->getName() == "parallel_for_async" ? 1 : 0), Ctx);
}

static void visitLambda(const CXXRecordDecl &Closure, ASTContext &Ctx) {
  const FunctionDecl *Lambda = Closure.getLambdaCallOperator();
  if (const FunctionTemplateDecl *Generic = Lambda->getDescribedFunctionTemplate()) {
    const auto Used =
        llvm::find_if(Generic->specializations(), [](const FunctionDecl *F) { return F->hasBody(); });
    Lambda = Used != Generic->spec_end() ? *Used : nullptr;
  }
  if (Lambda && Lambda->hasBody())
    visit(*Lambda->getBody(), *Lambda, Ctx);
}

void warnOfSharedWrites(const CallExpr &Call, ASTContext &Ctx) {
  if (!isParallelLoop(Call, Ctx) || Ctx.getSourceManager().isInSystemHeader(Call.getExprLoc()))
    return;
  for (const Expr *Argument : Call.arguments())
    if (const CXXRecordDecl *Closure = Argument->getType()->getAsCXXRecordDecl();
        Closure && Closure->isLambda())
      visitLambda(*Closure, Ctx);
}

} // namespace kernelc
