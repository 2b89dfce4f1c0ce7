// A failing thread exits. `wgmma` in a warpgroup that has lost one is a hardware fault, and a block must not
// end while the copy engine writes to its shared memory. The code for sm_80 counts a warp's lanes
// before each product instead.
//
// Each operation on tiles asks `has_warpgroups`, and the first of them counts the block's threads at a
// barrier. So a failure before the first question is harmless, as is one after the last:
//
//     assert(a.columns() == b.rows());                                    // harmless
//     for_each_tile(..., [&](...) { assert(...); sum.add_product(...); }); // between two questions
//     sum.store(..., [&](float x, int, int j) { return x + bias.at(j); }); // harmless

#include "Gpu/FailingTiles.h"

#include "IR/Primitives.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"

using namespace llvm;

namespace kernelc {

/// How tiles refuse their arguments. All threads of a block do that together, with no copy under way.
constexpr StringLiteral FailTogether = "__kernelc_fail_together";

using Functions = SetVector<Function *>;
using Blocks = df_iterator_default_set<BasicBlock *>;

/// The functions that call the primitive, to any depth, and its declaration.
static Functions findCallers(Module &M, Primitive Which) {
  Functions Found;
  if (Function *Declared = M.getFunction(symbolOf(Which)))
    Found.insert(Declared);
  for (std::size_t Next = 0; Next < Found.size(); ++Next)
    for (User *Use : Found[Next]->users())
      if (auto *Call = dyn_cast<CallInst>(Use); Call && Call->getFunction()->getName() != FailTogether)
        Found.insert(Call->getFunction());
  return Found;
}

static bool callsOneOf(const Functions &Callees, Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  return Call && Callees.contains(Call->getCalledFunction());
}

static bool canFailBetweenQuestions(Function &F, const Functions &Asking, const Functions &Failing) {
  Blocks AfterQuestion, BeforeQuestion, BeforeFailure, BeforeReturn;
  const auto Mark = [](auto Walk) { for_each(Walk, [](BasicBlock *) {}); };
  for (Instruction &I : instructions(F)) {
    BasicBlock *Block = I.getParent();
    if (callsOneOf(Asking, I)) {
      Mark(depth_first_ext(Block, AfterQuestion));
      Mark(inverse_depth_first_ext(Block, BeforeQuestion));
    }
    if (callsOneOf(Failing, I))
      Mark(inverse_depth_first_ext(Block, BeforeFailure));
    if (isa<ReturnInst>(I))
      Mark(inverse_depth_first_ext(Block, BeforeReturn));
  }
  const auto IsDoomed = [&](BasicBlock *Block) {
    return BeforeFailure.contains(Block) && !BeforeReturn.contains(Block);
  };
  return any_of(AfterQuestion, [&](BasicBlock *Block) {
    return BeforeQuestion.contains(Block) &&
           (any_of(successors(Block), IsDoomed) ||
            any_of(*Block, [&](Instruction &I) { return callsOneOf(Failing, I); }));
  });
}

DenseSet<const Function *> declineWarpgroups(Module &M) {
  const Functions Asking = findCallers(M, Primitive::has_warpgroups);
  const Functions Failing = findCallers(M, Primitive::exit);
  Functions Declining;
  for (Function *F : Asking)
    if (canFailBetweenQuestions(*F, Asking, Failing))
      Declining.insert(F);

  // The code that loads a tile and the code that multiplies it must get the same answer.
  for (std::size_t Next = 0; Next < Declining.size(); ++Next) {
    Function &F = *Declining[Next];
    for (User *Use : F.users())
      if (auto *Call = dyn_cast<CallInst>(Use))
        Declining.insert(Call->getFunction());
    for (Instruction &I : make_early_inc_range(instructions(F))) {
      if (primitiveCalledBy(I) == Primitive::has_warpgroups) {
        I.replaceAllUsesWith(ConstantInt::getFalse(I.getType()));
        I.eraseFromParent();
      } else if (callsOneOf(Asking, I)) {
        Declining.insert(cast<CallInst>(I).getCalledFunction());
      }
    }
  }
  return {Declining.begin(), Declining.end()};
}

} // namespace kernelc
