// A thread that loads four bytes and waits cannot fill the memory bus, however many threads there are. So the
// runtime may launch a quarter of the blocks, each standing for four neighbours:
//
//     if (the grid was shrunk, and all four threads pass the kernel's early returns)
//       run the four in lockstep, so that their loads go out together
//     else
//       run each that exists, one after another
//
// Blocks may run in any order, so this is one of the schedules that the kernel had to allow for.
#include "Device/Coarsening.h"

#include "Device/IRHelpers.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace kernelc {
namespace {

constexpr unsigned Factor = 4;
constexpr unsigned MaxSize = 400;       ///< In instructions. Longer kernels are bound by arithmetic.
constexpr unsigned MaxLoadedBytes = 28; ///< A thread that loads more keeps the bus busy as it is.

bool onlyReturns(const BasicBlock &Block) { return isa<ReturnInst>(Block.front()); }

/// The successor that goes on, if the block has no effect and otherwise returns.
BasicBlock *passedGuard(BasicBlock &Block) {
  const auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (!Branch || !Branch->isConditional() ||
      any_of(Block, [](const Instruction &I) { return I.mayHaveSideEffects(); }))
    return nullptr;
  for (unsigned Side : {0, 1})
    if (BasicBlock *Next = Branch->getSuccessor(Side); onlyReturns(*Branch->getSuccessor(1 - Side)) &&
                                                       Next->getSinglePredecessor() &&
                                                       !isa<PHINode>(Next->front()))
      return Next;
  return nullptr;
}

bool isWorthwhile(Function &F) {
  std::uint64_t Loaded = 0;
  for (const Instruction &I : instructions(F)) {
    if (isa<AllocaInst>(I) ||
        (isa<CallInst>(I) && !cast<CallInst>(I).doesNotAccessMemory() && !isa<MemIntrinsic>(I)))
      return false;
    if (isa<LoadInst>(I))
      Loaded += F.getDataLayout().getTypeStoreSize(I.getType());
  }
  return Loaded <= MaxLoadedBytes && F.getInstructionCount() <= MaxSize;
}

/// One thread's copy of the kernel, which goes on to `Next` where the kernel returned.
class Copy {
public:
  Copy(ArrayRef<BasicBlock *> Kernel, Value *BlockIndex, BasicBlock *Next) {
    Function &F = *Next->getParent();
    SmallVector<BasicBlock *> Blocks;
    for (BasicBlock *Block : Kernel)
      Values[Block] = Blocks.emplace_back(CloneBasicBlock(Block, Values, "", &F));
    remapInstructionsInBlocks(Blocks, Values);
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : make_early_inc_range(*Block)) {
        const auto *Call = dyn_cast<IntrinsicInst>(&I);
        if (Call && Call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_ctaid_x)
          I.replaceAllUsesWith(BlockIndex);
        else if (Call && Call->getIntrinsicID() == Intrinsic::nvvm_read_ptx_sreg_nctaid_x)
          I.replaceAllUsesWith(F.getArg(F.arg_size() - 1));
        else if (isa<ReturnInst>(I))
          ReplaceInstWithInst(&I, BranchInst::Create(Next));
      }
  }
  BasicBlock *of(BasicBlock *Original) { return cast<BasicBlock>(Values[Original]); }

private:
  ValueToValueMapTy Values;
};

using Copies = SmallVector<std::unique_ptr<Copy>, Factor>;

/// Moves the copies of a block's instructions, but for its terminator, to the builder, taking one of each in
/// turn.
void interleave(Copies &Threads, BasicBlock *Original, IRBuilderBase &B) {
  for (std::size_t Left = Original->size() - 1; Left; --Left)
    for (const std::unique_ptr<Copy> &Thread : Threads)
      Thread->of(Original)->front().moveBefore(*B.GetInsertBlock(), B.GetInsertBlock()->end());
}

/// Emits the lockstep path at the builder. It leaves for `Separately` only before it has had any effect.
void emitLockstep(ArrayRef<BasicBlock *> Kernel, Value *First, BasicBlock *Separately, BasicBlock *Done,
                  IRBuilderBase &B) {
  Function &F = *Done->getParent();
  Copies Threads;
  SmallVector<BasicBlock *, Factor> Joins;
  for (unsigned I = 0; I < Factor; ++I) {
    Joins.push_back(BasicBlock::Create(F.getContext(), "", &F));
    Threads.push_back(
        std::make_unique<Copy>(Kernel, B.CreateAdd(First, B.getInt32(I), "", true, true), Joins.back()));
  }
  BasicBlock *Here = Kernel.front();
  for (; BasicBlock *Next = passedGuard(*Here); Here = Next) {
    interleave(Threads, Here, B);
    Value *AllPass = B.getTrue();
    for (const std::unique_ptr<Copy> &Thread : Threads) {
      const auto *Branch = cast<BranchInst>(Thread->of(Here)->getTerminator());
      AllPass = B.CreateAnd(AllPass, Branch->getSuccessor(0) == Thread->of(Next)
                                         ? Branch->getCondition()
                                         : B.CreateNot(Branch->getCondition()));
    }
    BasicBlock *Passed = BasicBlock::Create(F.getContext(), "", &F);
    B.CreateCondBr(AllPass, Passed, Separately);
    B.SetInsertPoint(Passed);
  }
  interleave(Threads, Here, B);
  for (auto [Thread, Join] : zip(Threads, Joins)) {
    B.CreateBr(Thread->of(Here));
    B.SetInsertPoint(Join);
  }
  B.CreateBr(Done);
}

} // namespace

unsigned coarsenBlocks(Function &Entry) {
  if (!isWorthwhile(Entry))
    return 1;
  const SmallVector<BasicBlock *> Kernel(make_pointer_range(Entry));
  auto NewBlock = [&] { return BasicBlock::Create(Entry.getContext(), "", &Entry, Kernel.front()); };
  IRBuilder<> B(NewBlock());
  BasicBlock *Together = NewBlock();
  BasicBlock *Separately = NewBlock();
  BasicBlock *Loop = NewBlock();
  BasicBlock *Latch = NewBlock();
  BasicBlock *Done = NewBlock();

  Value *Grid = Entry.getArg(Entry.arg_size() - 1);
  Value *IsShrunk = B.CreateICmpNE(Grid, B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_nctaid_x, {}));
  Value *Count = B.CreateSelect(IsShrunk, B.getInt32(Factor), B.getInt32(1));
  Value *First =
      B.CreateMul(B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {}), Count, "", true, true);
  Value *End = B.CreateNUWAdd(First, Count);
  B.CreateCondBr(B.CreateAnd(IsShrunk, B.CreateICmpULE(End, Grid)), Together, Separately);

  B.SetInsertPoint(Together);
  emitLockstep(Kernel, First, Separately, Done, B);

  B.SetInsertPoint(Separately);
  End = B.CreateBinaryIntrinsic(Intrinsic::umin, End, Grid);
  B.CreateBr(Loop);
  B.SetInsertPoint(Loop);
  PHINode *Index = B.CreatePHI(B.getInt32Ty(), 2);
  B.CreateBr(Copy(Kernel, Index, Latch).of(Kernel.front()));
  B.SetInsertPoint(Latch);
  Value *Next = B.CreateAdd(Index, B.getInt32(1), "", true, true);
  Index->addIncoming(First, Separately);
  Index->addIncoming(Next, Latch);
  setLoopHint(*B.CreateCondBr(B.CreateICmpULT(Next, End), Loop, Done), "llvm.loop.unroll.disable");
  B.SetInsertPoint(Done);
  B.CreateRetVoid();

  EliminateUnreachableBlocks(Entry);
  return Factor;
}

} // namespace kernelc
