#include "Frontend/FunctionMarks.h"

#include "Analysis/NamedMembers.h"
#include "Frontend/Attributes.h"
#include "Frontend/Diagnostics.h"
#include "Frontend/SharedWrites.h"
#include "IR/IRHelpers.h"
#include "Portable/Variadics.h"
#include "Support/DiagnosticTable.h"
#include "Unit/Mangling.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/StmtCXX.h"
#include "clang/Basic/SourceManager.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"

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

/// Itself, or as an element, a member or a base.
static bool holdsSharedTile(QualType Type) {
  const CXXRecordDecl *Class = Type->getBaseElementTypeUnsafe()->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return false;
  if (Class->getIdentifier() && Class->getName() == "shared_tile")
    return Class->getQualifiedNameAsString() == "kernelc::shared_tile";
  return llvm::any_of(Class->fields(),
                      [](const FieldDecl *Field) { return holdsSharedTile(Field->getType()); }) ||
         llvm::any_of(Class->bases(),
                      [](const CXXBaseSpecifier &Base) { return holdsSharedTile(Base.getType()); });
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
    if (const auto *Declarations = dyn_cast<DeclStmt>(S))
      for (const Decl *Declared : Declarations->decls())
        if (const auto *Variable = dyn_cast<VarDecl>(Declared);
            Variable && !findMark(*Variable, Mark::Shared) && holdsSharedTile(Variable->getType()))
          MarkUnsupported(Variable->getLocation(), diag::TileNotShared(Variable->getName()));
    if (const auto *Call = dyn_cast<CallExpr>(S))
      if (const FunctionDecl *Callee = Call->getDirectCallee();
          Callee && findMark(*Callee->getMostRecentDecl(), Mark::Kernel))
        reportError(Ctx.getDiagnostics(), Call->getExprLoc(),
                    diag::KernelCalledDirectly(Callee->getNameAsString()));
    if (const auto *Call = dyn_cast<CallExpr>(S))
      warnOfSharedWrites(*Call, Ctx);
    if (const auto *Read = dyn_cast<VAArgExpr>(S); Read && Read->getType()->isRecordType())
      F.addFnAttr(ClassFromListAttribute);
    if (const auto *Region = dyn_cast<CapturedStmt>(S)) // Of an OpenMP directive; it is not a child.
      Work.push_back(Region->getCapturedStmt());
    llvm::append_range(Work, S->children());
  }
}

static bool isRawPointer(QualType Type) {
  return Type.getNonReferenceType()->getBaseElementTypeUnsafe()->isPointerType();
}

/// Whether the expression can give access to a pointer member without its name. The standard library's own
/// casts are between an object and its storage.
static bool bypassesNames(const Stmt &S, bool IsInLibrary) {
  if (const auto *Access = dyn_cast<BinaryOperator>(&S); Access && Access->isPtrMemOp())
    return isRawPointer(Access->getType());
  const auto *Cast = dyn_cast<CastExpr>(&S);
  if (!Cast)
    return false;
  const QualType From = Cast->getSubExpr()->getType();
  if (Cast->getCastKind() == CK_LValueToRValueBitCast)
    return From->isRecordType();
  if (IsInLibrary)
    return false;
  if (Cast->getCastKind() == CK_LValueBitCast)
    return From->getBaseElementTypeUnsafe()->isRecordType();
  return llvm::is_contained({CK_BitCast, CK_PointerToIntegral}, Cast->getCastKind()) &&
         From->isPointerType() && From->getPointeeType()->getBaseElementTypeUnsafe()->isRecordType();
}

void markNamedMembers(const FunctionDecl &Source, llvm::Function &F) {
  if (Source.isDefaulted() && !isa<CXXConstructorDecl>(Source)) // It only copies or compares them.
    return;
  SmallVector<const Stmt *> Work = {Source.getBody()};
  if (const auto *Constructor = dyn_cast<CXXConstructorDecl>(&Source))
    for (const CXXCtorInitializer *Initializer : Constructor->inits())
      if (!Source.isDefaulted() || !Constructor->isCopyOrMoveConstructor())
        Work.push_back(Initializer->getInit());
  const bool IsInLibrary = isLibrarySymbol(F.getName()) || isRuntimeSymbol(F.getName());
  std::set<StringRef> Names;
  while (!Work.empty()) {
    const Stmt *S = Work.pop_back_val();
    if (!S)
      continue;
    const ValueDecl *Named = memberNamedBy(*S);
    if (const auto *Name = dyn_cast<DeclRefExpr>(S);
        !Named && Name && Name->refersToEnclosingVariableOrCapture())
      Named = Name->getDecl();
    if (Named && Named->getIdentifier() && isRawPointer(Named->getType()))
      Names.insert(Named->getName());
    if (bypassesNames(*S, IsInLibrary))
      Names.insert(AnyMember);
    // These three are not children.
    if (const auto *Region = dyn_cast<CapturedStmt>(S))
      Work.push_back(Region->getCapturedStmt());
    else if (const auto *Argument = dyn_cast<CXXDefaultArgExpr>(S))
      Work.push_back(Argument->getExpr());
    else if (const auto *Initial = dyn_cast<CXXDefaultInitExpr>(S))
      Work.push_back(Initial->getExpr());
    llvm::append_range(Work, S->children());
  }
  if (!Names.empty())
    noteNamedMembers(F, Names);
}

} // namespace kernelc
