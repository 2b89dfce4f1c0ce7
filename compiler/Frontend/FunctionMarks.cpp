#include "Frontend/FunctionMarks.h"

#include "Frontend/Attributes.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/SharedWrites.h"
#include "IR/IRHelpers.h"
#include "Support/DiagnosticTable.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace clang;

namespace kernelc {

/// Positions the builder after the function's allocas, at a line of its source.
static void startOf(llvm::Function &F, unsigned Line, unsigned Column, llvm::IRBuilder<> &B) {
  B.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (llvm::DISubprogram *Scope = F.getSubprogram())
    B.SetCurrentDebugLocation(llvm::DILocation::get(F.getContext(), Line, Column, Scope));
}

/// A handler that ends in `throw;` only cleans up, which a thread that ends at once does not need.
static bool rethrows(const CXXCatchStmt &Handler) {
  const auto *Block = dyn_cast<CompoundStmt>(Handler.getHandlerBlock());
  const auto *Throw = Block && !Block->body_empty() ? dyn_cast<CXXThrowExpr>(Block->body_back()) : nullptr;
  return Throw && !Throw->getSubExpr();
}

/// By an access, a pointer to it or a structured binding.
static const ValueDecl *memberNamedBy(const Stmt &S) {
  if (const auto *Access = dyn_cast<MemberExpr>(&S))
    return Access->getMemberDecl();
  const auto *Name = dyn_cast<DeclRefExpr>(&S);
  if (const auto *Binding = Name ? dyn_cast<BindingDecl>(Name->getDecl()) : nullptr)
    return Binding->getBinding() ? memberNamedBy(*Binding->getBinding()) : nullptr;
  return Name ? dyn_cast<FieldDecl>(Name->getDecl()) : nullptr;
}

void markSourceProblems(const FunctionDecl &Source, llvm::Function &F) {
  ASTContext &Ctx = Source.getASTContext();
  auto MarkUnsupported = [&](SourceLocation At, const Twine &Text) {
    const PresumedLoc Where = Ctx.getSourceManager().getPresumedLoc(At.isValid() ? At : Source.getLocation());
    llvm::IRBuilder<> B(F.getContext());
    startOf(F, Where.getLine(), Where.getColumn(), B);
    emitUnsupported(B, Text);
  };

  SmallVector<const Stmt *> Work = {Source.getBody()};
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Source))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      Work.push_back(Initializer->getInit());
  while (!Work.empty()) {
    const Stmt *S = Work.pop_back_val();
    if (!S || isa<UnaryExprOrTypeTraitExpr, CXXNoexceptExpr>(S))
      continue;
    if (const auto *Lambda = dyn_cast<LambdaExpr>(S)) {
      llvm::append_range(Work, Lambda->capture_inits());
      continue;
    }
    if (const auto *Handler = dyn_cast<CXXCatchStmt>(S)) {
      if (!rethrows(*Handler))
        MarkUnsupported(Handler->getCatchLoc(), diag::Catch());
      continue;
    }
    if (const ValueDecl *Member = memberNamedBy(*S); Member && findMark(*Member, Mark::HostOnly))
      MarkUnsupported(cast<Expr>(S)->getExprLoc(), diag::HostOnlyMemberUsed(Member->getName()));
    if (const auto *Call = dyn_cast<CallExpr>(S))
      if (const FunctionDecl *Callee = Call->getDirectCallee();
          Callee && findMark(*Callee->getMostRecentDecl(), Mark::Kernel))
        reportError(Ctx.getDiagnostics(), Call->getExprLoc(),
                    diag::KernelCalledDirectly(Callee->getNameAsString()));
    if (const auto *Call = dyn_cast<CallExpr>(S))
      warnOfSharedWrites(*Call, Ctx);
    if (const auto *Region = dyn_cast<CapturedStmt>(S)) // Of an OpenMP directive; it is not a child.
      Work.push_back(Region->getCapturedStmt());
    llvm::append_range(Work, S->children());
  }
}

CXXMethodDecl *findBound(const CXXMethodDecl &Subscript) {
  const CXXRecordDecl *Class = Subscript.getParent();
  static constexpr llvm::StringLiteral Checked[] = {
      "std::vector",    "std::array",  "std::span",         "std::deque",
      "std::valarray",  "std::bitset", "std::basic_string", "std::basic_string_view",
      "kernelc::buffer"};
  if (!Class->getIdentifier() || Subscript.getNumParams() != 1 ||
      !Subscript.getParamDecl(0)->getType()->isIntegerType() ||
      !llvm::is_contained(Checked, Class->getQualifiedNameAsString()))
    return nullptr;
  return Class->lookup(&Subscript.getASTContext().Idents.get("size")).find_first<CXXMethodDecl>();
}

void insertBoundsCheck(const CXXMethodDecl &Subscript, llvm::Function &F, llvm::Function &Size) {
  llvm::IRBuilder<> B(F.getContext());
  startOf(F, F.getSubprogram() ? F.getSubprogram()->getLine() : 0, 0, B);
  // The object and the index come last, after any slot for the result.
  llvm::Value *Index = B.CreateIntCast(F.getArg(F.arg_size() - 1), B.getInt64Ty(),
                                       Subscript.getParamDecl(0)->getType()->isSignedIntegerType());
  llvm::Value *Bound = B.CreateCall(&Size, F.getArg(F.arg_size() - 2));
  const bool MayReadTerminator = Subscript.getParent()->getName() == "basic_string";
  llvm::Value *IsPast = MayReadTerminator ? B.CreateICmpUGT(Index, Bound) : B.CreateICmpUGE(Index, Bound);
  const llvm::DebugLoc Where = B.getCurrentDebugLocation();
  B.SetInsertPoint(llvm::SplitBlockAndInsertIfThen(IsPast, B.GetInsertPoint(), /*Unreachable=*/true));
  B.SetCurrentDebugLocation(Where);
  emitCall(B, "__kernelc_out_of_bounds", B.getVoidTy(), {Index, Bound});
}

} // namespace kernelc
