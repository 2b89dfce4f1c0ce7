// A warning must not cry wolf, so this looks only at what is plain from the lambda's own text: statements
// that no condition guards, that come before any way out and any lock, and that write a variable of the
// enclosing code by name.
#include "Frontend/SharedWrites.h"

#include "Frontend/Diagnostics.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"

using namespace clang;

namespace kernelc {

/// `sum`, `totals.sum` or a member of `this`; empty if the expression can differ between iterations.
static std::string nameOfShared(const Expr &Target, const FunctionDecl &Lambda) {
  const Expr *Plain = Target.IgnoreParenImpCasts();
  if (const auto *Name = dyn_cast<DeclRefExpr>(Plain)) {
    const auto *Variable = dyn_cast<VarDecl>(Name->getDecl());
    const bool IsOutside = Variable && Variable->getTLSKind() == VarDecl::TLS_None &&
                           (Variable->hasGlobalStorage() || Variable->getDeclContext() != &Lambda);
    return IsOutside ? Variable->getNameAsString() : "";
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

/// A class outside the standard library may well do its own locking, unless it is plain data.
static bool isPlainValue(QualType Type, const ASTContext &Ctx) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class)
    return !Type->isAtomicType() && !Type.isVolatileQualified();
  if (Class->isInStdNamespace())
    return !Class->getName().contains("atomic");
  return Class->isAggregate() && Type.isTriviallyCopyableType(Ctx) &&
         llvm::all_of(Class->fields(), [](const FieldDecl *Field) {
           return Field->getType()->getBaseElementTypeUnsafe()->isArithmeticType();
         });
}

/// What the statement writes, unless all threads would write the same constant.
static const Expr *findTarget(const Expr &Statement, const ASTContext &Ctx) {
  const Expr *Plain = Statement.IgnoreImplicit()->IgnoreParens();
  if (const auto *Step = dyn_cast<UnaryOperator>(Plain); Step && Step->isIncrementDecrementOp())
    return Step->getSubExpr();
  if (const auto *Assignment = dyn_cast<BinaryOperator>(Plain); Assignment && Assignment->isAssignmentOp())
    return Assignment->isCompoundAssignmentOp() || !Assignment->getRHS()->isEvaluatable(Ctx)
               ? Assignment->getLHS()
               : nullptr;
  if (const auto *Operator = dyn_cast<CXXOperatorCallExpr>(Plain); Operator && Operator->isAssignmentOp())
    return Operator->getArg(0);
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

/// Returns whether the statements after this one are worth a look.
static bool visit(const Stmt &S, const FunctionDecl &Lambda, ASTContext &Ctx) {
  if (const auto *Block = dyn_cast<CompoundStmt>(&S))
    return llvm::all_of(Block->body(), [&](const Stmt *Inner) { return visit(*Inner, Lambda, Ctx); });
  if (const auto *Loop = dyn_cast<ForStmt>(&S))
    return visit(*Loop->getBody(), Lambda, Ctx);
  if (const auto *Loop = dyn_cast<CXXForRangeStmt>(&S))
    return visit(*Loop->getBody(), Lambda, Ctx);
  const Expr *Target = isa<Expr>(S) ? findTarget(cast<Expr>(S), Ctx) : nullptr;
  if (Target && isPlainValue(Target->IgnoreParenImpCasts()->getType(), Ctx))
    if (const std::string Name = nameOfShared(*Target, Lambda); !Name.empty())
      reportLines(Ctx.getDiagnostics(), DiagnosticsEngine::Warning, Target->getExprLoc(),
                  diag::SharedWrite(Name));
  return !mayGuardTheRest(&S);
}

static bool hasAtMostOneIteration(const Expr &Extents, const ASTContext &Ctx) {
  const auto *Made = dyn_cast<CXXConstructExpr>(Extents.IgnoreImplicit());
  return Made && llvm::all_of(Made->arguments(), [&](const Expr *Count) {
           Expr::EvalResult Known;
           return Count->EvaluateAsInt(Known, Ctx) && Known.Val.getInt() <= 1;
         });
}

void warnOfSharedWrites(const CallExpr &Call, ASTContext &Ctx) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee || !Callee->getIdentifier() || !Callee->getName().starts_with("parallel_for") ||
      !llvm::is_contained({"kernelc::parallel_for", "kernelc::parallel_for_async"},
                          Callee->getQualifiedNameAsString()))
    return;
  const CXXRecordDecl *Closure = Call.getArg(Call.getNumArgs() - 1)->getType()->getAsCXXRecordDecl();
  if (!Closure || !Closure->isLambda() || hasAtMostOneIteration(*Call.getArg(Call.getNumArgs() - 2), Ctx))
    return;
  const FunctionDecl *Lambda = Closure->getLambdaCallOperator();
  if (const FunctionTemplateDecl *Generic = Lambda->getDescribedFunctionTemplate()) {
    const auto Used =
        llvm::find_if(Generic->specializations(), [](const FunctionDecl *F) { return F->hasBody(); });
    Lambda = Used != Generic->spec_end() ? *Used : nullptr;
  }
  if (Lambda && Lambda->hasBody())
    visit(*Lambda->getBody(), *Lambda, Ctx);
}

} // namespace kernelc
