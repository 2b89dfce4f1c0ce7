#include "Extract/FailurePaths.h"

#include "IR/IRHelpers.h"
#include "Portable/Legality.h"
#include "Unit/Mangling.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Local.h"

using namespace llvm;

namespace kernelc {

using BlockSet = df_iterator_default_set<BasicBlock *>;

template <class Terminator> static BlockSet findBlocksLeadingTo(Function &F) {
  BlockSet Found;
  for (BasicBlock &Block : F)
    if (isa<Terminator>(Block.getTerminator()))
      for ([[maybe_unused]] BasicBlock *Before : inverse_depth_first_ext(&Block, Found)) {
      }
  return Found;
}

static bool usesStream(const Instruction &I) {
  return any_of(I.operands(), [](const Value *Operand) {
    return isa<GlobalValue>(Operand) && isLibrarySymbol(Operand->getName()) &&
           involvesStreamOrFile(Operand->getName());
  });
}

void cutStreamsFromFailures(Function &F) {
  const BlockSet Failing = findBlocksLeadingTo<UnreachableInst>(F);
  if (Failing.empty())
    return;
  const BlockSet Returning = findBlocksLeadingTo<ReturnInst>(F);
  for (BasicBlock &Block : F) {
    if (!Failing.contains(&Block) || Returning.contains(&Block))
      continue;
    const auto First = find_if(make_range(Block.getFirstNonPHIIt(), Block.end()), usesStream);
    if (First == Block.end())
      continue;
    IRBuilder<> B(&*First);
    emitCall(B, "__kernelc_fail", B.getVoidTy(),
             B.CreateGlobalString("the code failed; its message is lost, since it is written with a stream"));
    changeToUnreachable(&*First);
  }
  EliminateUnreachableBlocks(F);
}

} // namespace kernelc
