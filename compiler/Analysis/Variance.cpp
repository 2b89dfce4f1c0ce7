// Variance spreads from the register through operands. A branch on a varying value parts the threads until
// its post-dominator, so all that lies between varies too, and so does what is merged from there.
#include "Analysis/Variance.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/Analysis/PostDominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace kernelc {
namespace {

class VarianceFinder {
public:
  VarianceFinder(Function &Entry, Intrinsic::ID Register)
      : Order(&Entry), PostDominators(Entry), HasBarriers(any_of(instructions(Entry), isBarrier)) {
    Found.Register = Register;
    for (auto Component = scc_begin(&Entry); !Component.isAtEnd(); ++Component)
      if (Component.hasCycle())
        InLoops.insert_range(*Component);
  }

  Variance run() {
    auto Progress = [&] { return Found.Values.size() + Found.Apart.size() + Committed.size(); };
    std::size_t Before = 0;
    do {
      Before = Progress();
      Found.Guards.clear();
      for (const BasicBlock *Block : Order)
        visit(*Block);
    } while (Progress() != Before);
    return std::move(Found);
  }

private:
  bool varies(const Instruction &I) const {
    const auto *Merge = dyn_cast<PHINode>(&I);
    auto IsParted = [&](const BasicBlock *B) { return Found.Apart.contains(B) || Found.Forks.contains(B); };
    return Found.Apart.contains(I.getParent()) || isIntrinsic(I, Found.Register) ||
           (I.mayHaveSideEffects() && !isBarrier(I)) || (Merge && any_of(Merge->blocks(), IsParted)) ||
           any_of(I.operand_values(), [&](const Value *V) { return Found.Values.contains(V); });
  }

  void visit(const BasicBlock &Block) {
    bool Commits = any_of(predecessors(&Block), [&](const BasicBlock *B) { return Committed.contains(B); });
    for (const Instruction &I : Block) {
      if (!varies(I))
        continue;
      Found.Values.insert(&I);
      // A test of a thread's own data may fail anywhere, not just at the edge of the grid.
      Commits |= I.mayReadOrWriteMemory() && !I.isDroppable() && !isa<NoAliasScopeDeclInst>(I);
    }
    if (Commits || HasBarriers)
      Committed.insert(&Block);
    if (Found.Values.contains(Block.getTerminator()) && !Found.Apart.contains(&Block) && !takeAsGuard(Block))
      partAfter(Block);
  }

  /// A return after the last loop is not early: starting again would repeat most of the kernel.
  bool followsLastLoop(const BasicBlock &Block) const {
    auto IsInLoop = [&](const BasicBlock *Other) { return InLoops.contains(Other); };
    return any_of(inverse_depth_first(&Block), IsInLoop) && none_of(depth_first(&Block), IsInLoop);
  }

  bool takeAsGuard(const BasicBlock &Block) {
    const auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
    if (!Branch || Committed.contains(&Block) || followsLastLoop(Block))
      return false;
    for (unsigned Side : {0, 1})
      if (isa<ReturnInst>(Branch->getSuccessor(1 - Side)->front()))
        return Found.Guards.insert({&Block, Side}).second;
    return false;
  }

  void partAfter(const BasicBlock &Fork) {
    if (!Found.Forks.insert(&Fork).second)
      return;
    SmallPtrSet<const BasicBlock *, 16> Seen{PostDominators[&Fork]->getIDom()->getBlock()};
    SmallVector<const BasicBlock *> Pending(successors(&Fork));
    while (!Pending.empty())
      if (const BasicBlock *Block = Pending.pop_back_val(); Seen.insert(Block).second) {
        Found.Apart.insert(Block);
        append_range(Pending, successors(Block));
      }
  }

  const ReversePostOrderTraversal<Function *> Order;
  const PostDominatorTree PostDominators;
  const bool HasBarriers;
  DenseSet<const BasicBlock *> InLoops;
  DenseSet<const BasicBlock *> Committed; ///< By the end of these, it is too late to start again.
  Variance Found;
};

} // namespace

Variance findVariance(Function &Entry, Intrinsic::ID Register) {
  return VarianceFinder(Entry, Register).run();
}

bool isBarrier(const Instruction &I) { return isIntrinsic(I, Intrinsic::nvvm_barrier_cta_sync_aligned_all); }

bool isIntrinsic(const Value &V, Intrinsic::ID Which) {
  const auto *Call = dyn_cast<IntrinsicInst>(&V);
  return Call && Call->getIntrinsicID() == Which;
}

} // namespace kernelc
