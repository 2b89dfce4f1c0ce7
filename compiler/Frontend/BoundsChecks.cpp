#include "Frontend/BoundsChecks.h"

#include "IR/IRHelpers.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclCXX.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace clang;

namespace kernelc {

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
  B.SetInsertPoint(F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  if (llvm::DISubprogram *Scope = F.getSubprogram())
    B.SetCurrentDebugLocation(llvm::DILocation::get(F.getContext(), Scope->getLine(), 0, Scope));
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
