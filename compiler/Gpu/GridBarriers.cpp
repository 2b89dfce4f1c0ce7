// The blocks of a grid meet in one word of global memory, which the driver provides for each cooperative
// launch. Its low 31 bits are zero at the start, and must be so again at the end.
//
//     bit 31: the phase     bits 15 to 29: blocks that have ended     bits 0 to 14: blocks that wait
//
// One thread of each block adds itself to those that wait, and polls until the phase changes. The block whose
// arrival or end makes the two counts add up to the grid's size changes the phase and clears those that wait.
// So a block that has returned or failed counts as arrived, and cannot hang the rest. To know when it has
// ended, a block counts its running threads in shared memory. That word also says whether its first thread
// has ended.
#include "Gpu/GridBarriers.h"

#include "Gpu/AtomicScopes.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;
using namespace llvm::Intrinsic;

namespace kernelc {
namespace {

constexpr unsigned CountBits = 15; ///< No GPU holds 2^15 blocks at once.
constexpr std::uint32_t OneEnded = 1U << CountBits;
constexpr std::uint32_t Phase = 1U << 31;
constexpr std::uint32_t FirstThreadEnded = 1U << 16; ///< Above the count of running threads.

class BarrierEmitter {
public:
  explicit BarrierEmitter(Module &M)
      : B(M.getContext()), Block(M.getContext().getOrInsertSyncScopeID(BlockScope)),
        Device(M.getContext().getOrInsertSyncScopeID(DeviceScope)),
        Running(sharedWord(M, "__kernelc_running_threads")),
        Elected(sharedWord(M, "__kernelc_elected_thread")) {}

  void emitStart(Function &Entry) {
    B.SetInsertPointPastAllocas(&Entry);
    Value *Threads =
        product({nvvm_read_ptx_sreg_ntid_x, nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_z});
    onlyIf(B.CreateIsNull(threadRank()), [&] { B.CreateStore(Threads, Running); });
    syncBlock();
  }

  void emitBarrier(Instruction &At) {
    B.SetInsertPoint(&At);
    onlyIf(syncBlockAndElect(), [&] {
      B.CreateFence(AtomicOrdering::AcquireRelease, Device);
      Value *Word = gridWord();
      Value *State = addToWord(Word, B.getInt32(1));
      openIfComplete(Word, State);
      waitForNextPhase(Word, State);
      B.CreateFence(AtomicOrdering::AcquireRelease, Device);
    });
    syncBlock();
  }

  void emitEnd(Instruction &At) {
    B.SetInsertPoint(&At);
    B.CreateFence(AtomicOrdering::AcquireRelease, Block);
    Value *Change =
        B.CreateSelect(B.CreateIsNull(threadRank()), B.getInt32(FirstThreadEnded - 1), B.getInt32(-1));
    Value *Before =
        B.CreateAtomicRMW(AtomicRMWInst::Add, Running, Change, Align(4), AtomicOrdering::Monotonic, Block);
    onlyIf(B.CreateICmpEQ(B.CreateAnd(Before, FirstThreadEnded - 1), B.getInt32(1)), [&] {
      B.CreateFence(AtomicOrdering::AcquireRelease, Device);
      Value *Word = gridWord();
      openIfComplete(Word, addToWord(Word, B.getInt32(OneEnded)));
    });
  }

private:
  Constant *sharedWord(Module &M, StringRef Name) {
    return M.getOrInsertGlobal(Name, B.getInt32Ty(), [&] {
      auto *Word = new GlobalVariable(M, B.getInt32Ty(), false, GlobalValue::InternalLinkage,
                                      UndefValue::get(B.getInt32Ty()), Name, nullptr,
                                      GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
      Word->setAlignment(Align(4));
      return Word;
    });
  }

  /// What `Emit` builds runs only if `Condition` holds. The builder then goes on where the paths meet.
  void onlyIf(Value *Condition, function_ref<void()> Emit) {
    Instruction &Next = *B.GetInsertPoint();
    B.SetInsertPoint(SplitBlockAndInsertIfThen(Condition, &Next, /*Unreachable=*/false));
    Emit();
    B.SetInsertPoint(&Next);
  }

  Value *read(ID Register) { return B.CreateIntrinsic(Register, {}); }

  Value *product(ArrayRef<ID> Registers) {
    Value *Result = read(Registers.front());
    for (const ID Register : Registers.drop_front())
      Result = B.CreateMul(Result, read(Register));
    return Result;
  }

  Value *threadRank() {
    Value *Rank = product({nvvm_read_ptx_sreg_tid_z, nvvm_read_ptx_sreg_ntid_y, nvvm_read_ptx_sreg_ntid_x});
    Rank = B.CreateAdd(Rank, product({nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_ntid_x}));
    return B.CreateAdd(Rank, read(nvvm_read_ptx_sreg_tid_x));
  }

  void syncBlock() { B.CreateIntrinsic(nvvm_barrier_cta_sync_all, B.getInt32(0)); }

  /// True in one thread: the first, unless it has ended. A barrier that also votes could tell that, but ptxas
  /// gives a diverged warp a copy of its own, and compute-sanitizer's synccheck then stops the kernel.
  Value *syncBlockAndElect() {
    Value *Rank = threadRank();
    syncBlock();
    Value *LacksFirst =
        B.CreateIsNotNull(B.CreateAnd(B.CreateLoad(B.getInt32Ty(), Running), FirstThreadEnded));
    BasicBlock *Usual = B.GetInsertBlock();
    LoadInst *Winner = nullptr;
    onlyIf(LacksFirst, [&] {
      B.CreateAtomicRMW(AtomicRMWInst::Xchg, Elected, Rank, Align(4), AtomicOrdering::Monotonic, Block);
      syncBlock();
      Winner = B.CreateLoad(B.getInt32Ty(), Elected);
    });
    PHINode *Leader = B.CreatePHI(B.getInt32Ty(), 2);
    Leader->addIncoming(B.getInt32(0), Usual);
    Leader->addIncoming(Winner, Winner->getParent());
    return B.CreateICmpEQ(Rank, Leader);
  }

  /// The driver passes the address of its workspace in two registers. The word is the second there.
  Value *gridWord() {
    Value *High = B.CreateShl(B.CreateZExt(read(nvvm_read_ptx_sreg_envreg1), B.getInt64Ty()), 32);
    Value *Workspace = B.CreateOr(High, B.CreateZExt(read(nvvm_read_ptx_sreg_envreg2), B.getInt64Ty()));
    return B.CreateConstGEP1_32(B.getInt32Ty(),
                                B.CreateIntToPtr(Workspace, B.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL)), 1);
  }

  /// Returns the new value.
  Value *addToWord(Value *Word, Value *Amount) {
    return B.CreateAdd(
        B.CreateAtomicRMW(AtomicRMWInst::Add, Word, Amount, Align(4), AtomicOrdering::Monotonic, Device),
        Amount);
  }

  /// All other blocks wait or have ended by then, so `State` is still the word's value.
  void openIfComplete(Value *Word, Value *State) {
    Value *Blocks =
        product({nvvm_read_ptx_sreg_nctaid_x, nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z});
    Value *Waiting = B.CreateAnd(State, OneEnded - 1);
    Value *Ended = B.CreateAnd(B.CreateLShr(State, CountBits), OneEnded - 1);
    onlyIf(B.CreateICmpEQ(B.CreateAdd(Waiting, Ended), Blocks), [&] {
      // The last block of all clears those that have ended too.
      Value *Cleared = B.CreateSelect(B.CreateIsNull(Waiting), B.CreateShl(Ended, CountBits), Waiting);
      addToWord(Word, B.CreateSub(B.getInt32(Phase), Cleared));
    });
  }

  void waitForNextPhase(Value *Word, Value *State) {
    Instruction &Next = *B.GetInsertPoint();
    BasicBlock *Poll = SplitBlock(Next.getParent(), &Next);
    BasicBlock *Done = SplitBlock(Poll, &Next);
    Poll->getTerminator()->eraseFromParent();
    B.SetInsertPoint(Poll);
    LoadInst *Now = B.CreateLoad(B.getInt32Ty(), Word);
    Now->setAtomic(AtomicOrdering::Monotonic, Device);
    B.CreateCondBr(B.CreateIsNull(B.CreateAnd(B.CreateXor(Now, State), Phase)), Poll, Done);
    B.SetInsertPoint(&Next);
  }

  IRBuilder<> B;
  SyncScope::ID Block;
  SyncScope::ID Device;
  Constant *Running;
  Constant *Elected;
};

/// A lane that returns now has work to do before it ends, so the rest of its warp may reach a barrier first.
void allowPartialWarps(IntrinsicInst &Call) {
  const ID Which = Call.getIntrinsicID();
  if (Which == nvvm_barrier_cta_sync_aligned_all || Which == nvvm_barrier_cta_red_popc_aligned_all)
    Call.setCalledFunction(getOrInsertDeclaration(Call.getModule(), Which == nvvm_barrier_cta_sync_aligned_all
                                                                        ? nvvm_barrier_cta_sync_all
                                                                        : nvvm_barrier_cta_red_popc_all));
}

bool isExit(const Instruction &I) {
  const auto *Call = dyn_cast<CallInst>(&I);
  if (const auto *Assembly = Call ? dyn_cast<InlineAsm>(Call->getCalledOperand()) : nullptr)
    return Assembly->getAsmString().trim(" \t\n;") == "exit";
  return Call && Call->getIntrinsicID() == nvvm_exit;
}

} // namespace

void lowerGridBarriers(ArrayRef<Function *> Entries) {
  BarrierEmitter Emitter(*Entries.front()->getParent());
  for (Function *F : giveOwnCallees(Entries)) {
    const bool IsEntry = is_contained(Entries, F);
    for (Instruction *I : to_vector(make_pointer_range(instructions(*F)))) {
      if (isExit(*I) || (IsEntry && isa<ReturnInst>(I))) {
        Emitter.emitEnd(*I);
      } else if (auto *Builtin = dyn_cast<IntrinsicInst>(I)) {
        allowPartialWarps(*Builtin);
      } else if (primitiveCalledBy(*I) == Primitive::sync_grid) {
        Emitter.emitBarrier(*I);
        I->eraseFromParent();
      }
    }
    if (IsEntry)
      Emitter.emitStart(*F);
  }
}

} // namespace kernelc
