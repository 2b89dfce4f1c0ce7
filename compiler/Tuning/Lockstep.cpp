// One real thread runs several of the kernel's, say four:
//
//     if (there are four, and all pass the kernel's early returns)
//       run them together: what they agree on once, the rest four times, an instruction at a time;
//       where they may take different paths, one after another until the paths meet
//     else
//       run each that exists, one after another
//
// Between barriers, threads may run in any order, so this is a schedule that the kernel had to allow for.
// While blocks are copied, values that cross them live in stack slots, which spares the copies any repair of
// SSA form.
#include "Tuning/Lockstep.h"

#include "IR/IRHelpers.h"
#include "Support/DiagnosticTable.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace kernelc {
namespace {

using PerThread = std::array<Value *, MaxLockstepThreads>;

class LockstepEmitter {
public:
  LockstepEmitter(Function &Entry, Variance Differences, unsigned Threads)
      : F(Entry), Differences(std::move(Differences)), Threads(Threads), B(Entry.getContext()) {}

  void run(function_ref<ThreadGroup(IRBuilderBase &)> Choose) {
    const bool HasBarriers = any_of(instructions(F), isBarrier);
    isolateForks();
    const SmallVector<BasicBlock *> Kernel(make_pointer_range(F));
    BasicBlock *Start = BasicBlock::Create(F.getContext(), "", &F, Kernel.front());
    Done = newBlock();
    Separately = newBlock();
    ReturnInst::Create(F.getContext(), Done);
    B.SetInsertPoint(BranchInst::Create(Kernel.front(), Start));
    demote(Kernel, Start->begin());

    const ThreadGroup Group = Choose(B);
    for (unsigned Thread = 0; Thread < Threads; ++Thread)
      Ids[Thread] = B.CreateAdd(Group.First, B.CreateMul(Group.Step, B.getInt32(Thread), "", true, true), "",
                                true, true);
    Value *IsFull = B.CreateICmpEQ(Group.Count, B.getInt32(Threads));
    ReplaceInstWithInst(Start->getTerminator(),
                        BranchInst::Create(together(Kernel.front()), Separately, IsFull));
    while (!Pending.empty())
      emitTogether(*Pending.pop_back_val());
    B.SetInsertPoint(Separately);
    if (HasBarriers)
      B.CreateUnreachable();
    else
      emitOneByOne(Kernel.front(), Group);

    EliminateUnreachableBlocks(F);
    DominatorTree Dominators(F);
    PromoteMemToReg(Slots, Dominators);
  }

private:
  BasicBlock *newBlock() { return BasicBlock::Create(F.getContext(), "", &F); }

  /// Afterwards a block is either run together, with its branch, or apart.
  void isolateForks() {
    for (BasicBlock *Block : to_vector(make_pointer_range(F)))
      if (Differences.Forks.contains(Block) && !Differences.Apart.contains(Block))
        Differences.Apart.insert(Block->splitBasicBlock(Block->getTerminator()));
  }

  void demote(ArrayRef<BasicBlock *> Kernel, BasicBlock::iterator Where) {
    SmallVector<Instruction *> Crossing;
    SmallVector<PHINode *> Merges;
    for (BasicBlock *Block : Kernel) {
      append_range(Merges, make_pointer_range(Block->phis()));
      for (Instruction &I : *Block)
        if (any_of(I.users(),
                   [&](User *U) { return isa<PHINode>(U) || cast<Instruction>(U)->getParent() != Block; }))
          Crossing.push_back(&I);
    }
    auto Note = [&](bool Varies, AllocaInst *Slot) {
      if (!Slot)
        return;
      Slots.push_back(Slot);
      if (!Varies)
        return;
      Own[Slot][0] = Slot;
      for (Value *&Copy : MutableArrayRef(Own[Slot]).slice(1, Threads - 1))
        Copy = Slots.emplace_back(B.CreateAlloca(Slot->getAllocatedType()));
    };
    for (Instruction *I : Crossing)
      Note(Differences.Values.contains(I), DemoteRegToStack(*I, false, Where));
    for (PHINode *Merge : Merges) {
      const bool Varies = Differences.Values.contains(Merge);
      Note(Varies, DemotePHIToStack(Merge, Where));
    }
  }

  /// Copies the blocks from `First` on, for one thread, as far as `Includes` says; all exits lead to `Next`.
  BasicBlock *copyFor(unsigned Thread, Value *Id, BasicBlock *First,
                      function_ref<bool(const BasicBlock *)> Includes, BasicBlock *Next) {
    ValueToValueMapTy Copies;
    for (AllocaInst *Slot : Slots)
      if (const auto Found = Own.find(Slot); Found != Own.end())
        Copies[Slot] = Found->second[Thread];
    SmallVector<BasicBlock *> Blocks;
    for (auto At = df_begin(First); At != df_end(First);) {
      Copies[*At] = Includes(*At) ? Blocks.emplace_back(CloneBasicBlock(*At, Copies, "", &F)) : Next;
      Includes(*At) ? ++At : At.skipChildren();
    }
    remapInstructionsInBlocks(Blocks, Copies);
    for (BasicBlock *Block : Blocks)
      for (Instruction &I : make_early_inc_range(*Block)) {
        if (isIntrinsic(I, Differences.Register))
          I.replaceAllUsesWith(Id);
        else if (isa<ReturnInst>(I))
          ReplaceInstWithInst(&I, BranchInst::Create(Next));
      }
    return Blocks.front();
  }

  /// Where threads that are together go on, if the kernel goes to `Block`.
  BasicBlock *together(BasicBlock *Block) {
    if (BasicBlock *Known = Emitted.lookup(Block))
      return Known;
    auto IsApart = [&](const BasicBlock *Other) { return Differences.Apart.contains(Other); };
    if (!IsApart(Block)) {
      Pending.push_back(Block);
      return Emitted[Block] = newBlock();
    }
    // Paths from here end in one post-dominator, or else in returns.
    const auto Meeting = std::find_if_not(df_begin(Block), df_end(Block), IsApart);
    BasicBlock *Next = Meeting != df_end(Block) ? together(*Meeting) : Done;
    for (unsigned Thread = Threads; Thread--;)
      Next = copyFor(Thread, Ids[Thread], Block, IsApart, Next);
    return Emitted[Block] = Next;
  }

  Value *valueFor(unsigned Thread, Value *Original) const {
    if (const auto Found = Own.find(Original); Found != Own.end())
      return Found->second[Thread];
    return Shared.contains(Original) ? Shared.at(Original) : Original;
  }

  Instruction *emitCopy(unsigned Thread, const Instruction &I) {
    Instruction *Copy = I.clone();
    for (Use &Operand : Copy->operands())
      Operand = valueFor(Thread, Operand);
    Copy->insertInto(B.GetInsertBlock(), B.GetInsertBlock()->end());
    return Copy;
  }

  bool varies(const Instruction &I) const {
    const bool IsSlotAccess = isa_and_nonnull<AllocaInst>(getLoadStorePointerOperand(&I));
    return (I.mayHaveSideEffects() && !IsSlotAccess && !isBarrier(I)) ||
           any_of(I.operand_values(), [&](const Value *V) { return Own.contains(V); });
  }

  void emitTogether(BasicBlock &Block) {
    B.SetInsertPoint(Emitted[&Block]);
    for (const Instruction &I : drop_end(Block)) {
      if (isIntrinsic(I, Differences.Register))
        Own[&I] = Ids;
      else if (!varies(I))
        Shared[&I] = emitCopy(0, I);
      else
        for (unsigned Thread = 0; Thread < Threads; ++Thread)
          Own[&I][Thread] = emitCopy(Thread, I);
    }

    const Instruction &Last = *Block.getTerminator();
    if (const auto Guard = Differences.Guards.find(&Block); Guard != Differences.Guards.end()) {
      Value *AllPass = B.getTrue();
      for (unsigned Thread = 0; Thread < Threads; ++Thread) {
        Value *Test = valueFor(Thread, cast<BranchInst>(Last).getCondition());
        AllPass = B.CreateAnd(AllPass, Guard->second == 0 ? Test : B.CreateNot(Test));
      }
      B.CreateCondBr(AllPass, together(Last.getSuccessor(Guard->second)), Separately);
    } else if (isa<ReturnInst>(Last)) {
      B.CreateBr(Done);
    } else {
      Instruction *Copy = emitCopy(0, Last);
      for (unsigned Side = 0; Side < Last.getNumSuccessors(); ++Side)
        Copy->setSuccessor(Side, together(Last.getSuccessor(Side)));
    }
  }

  void emitOneByOne(BasicBlock *Kernel, const ThreadGroup &Group) {
    BasicBlock *Loop = newBlock();
    BasicBlock *Latch = newBlock();
    B.CreateBr(Loop);
    B.SetInsertPoint(Loop);
    PHINode *Thread = B.CreatePHI(B.getInt32Ty(), 2);
    Value *Id = B.CreateAdd(Group.First, B.CreateMul(Group.Step, Thread, "", true, true), "", true, true);
    B.CreateBr(copyFor(0, Id, Kernel, [](const BasicBlock *) { return true; }, Latch));
    B.SetInsertPoint(Latch);
    Value *Next = B.CreateAdd(Thread, B.getInt32(1), "", true, true);
    Thread->addIncoming(B.getInt32(0), Separately);
    Thread->addIncoming(Next, Latch);
    setLoopHints(*B.CreateCondBr(B.CreateICmpULT(Next, Group.Count), Loop, Done),
                 {"llvm.loop.unroll.disable", SeldomRun});
  }

  Function &F;
  Variance Differences;
  unsigned Threads;
  IRBuilder<> B;
  BasicBlock *Separately = nullptr;
  BasicBlock *Done = nullptr;
  PerThread Ids{};
  SmallVector<AllocaInst *> Slots;
  DenseMap<const Value *, PerThread> Own;
  DenseMap<const Value *, Value *> Shared;
  DenseMap<const BasicBlock *, BasicBlock *> Emitted;
  SmallVector<BasicBlock *> Pending;
};

} // namespace

Error checkLockstep(const Function &Entry) {
  for (const Instruction &I : instructions(Entry)) {
    if (const auto *Call = dyn_cast<CallBase>(&I)) {
      const auto *Builtin = dyn_cast<IntrinsicInst>(Call);
      const auto *Assembly = dyn_cast<InlineAsm>(Call->getCalledOperand());
      const bool IsPure = Assembly ? !Assembly->hasSideEffects() : Builtin && !I.mayHaveSideEffects();
      if (isBarrier(I) || (IsPure && Call->doesNotAccessMemory() && !Call->isConvergent()) ||
          (Builtin && !I.isVolatile() && (isa<MemIntrinsic>(I) || Builtin->isAssumeLikeIntrinsic())))
        continue;
      return createStringError(diag::NeedsRealThreads());
    }
    if (isa<AllocaInst>(I))
      return createStringError(diag::KeepsLocalVariable());
    if (isa<IndirectBrInst>(I))
      return createStringError(diag::NeedsRealThreads());
    if (I.isVolatile() || (I.isAtomic() && !(isa<AtomicRMWInst>(I) && I.use_empty())))
      return createStringError(diag::MayWait());
  }
  return Error::success();
}

void runInLockstep(Function &Entry, Variance Differences, unsigned Threads,
                   function_ref<ThreadGroup(IRBuilderBase &)> Choose) {
  LockstepEmitter(Entry, std::move(Differences), Threads).run(Choose);
}

} // namespace kernelc
