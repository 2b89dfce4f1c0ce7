// Neighbouring threads often repeat each other's work: the rows of a matrix product load the same column,
// rays are tested against the same sphere, and all wait at the same barriers. A merged entry runs in blocks a
// quarter the size, and does that work once for four threads. This file decides which four:
//
//     a kernel that reads `thread_idx().y`       four neighbours along y
//     a loop that slides a window along an array four neighbours along x, whose windows overlap
//     any other                                  four that are a real block apart, so warps stay coalesced
#include "Tuning/Merging.h"

#include "Support/DiagnosticTable.h"
#include "Tuning/Lockstep.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolutionExpressions.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

#include <cmath>

using namespace llvm;

namespace kernelc {
namespace {

constexpr unsigned MaxMergedSize = 600;  ///< In instructions.
constexpr unsigned MaxCarriedValues = 8; ///< Round one loop, by each thread. More would use up the registers.
constexpr double LeastCommonShare = 0.25;
constexpr double AssumedIterations = 16;

/// Roughly, in issue slots. Loop control counts for nothing, since unrolling spreads it thin.
double costOf(const Instruction &I) {
  if (isBarrier(I))
    return 8;
  if (isa<LoadInst, StoreInst, AtomicRMWInst>(I))
    return 4;
  if (isa<CallInst>(I) && cast<CallInst>(I).arg_empty())
    return 0;
  if (I.isIntDivRem() || I.getOpcode() == Instruction::FDiv)
    return 8;
  const bool IsCounter = I.getOpcode() == Instruction::Add && isa<PHINode>(I.getOperand(0));
  const bool IsExitTest = isa<ICmpInst>(I) && I.hasOneUse() && isa<BranchInst>(I.user_back());
  return isa<PHINode, CastInst, GetElementPtrInst>(I) || I.isTerminator() || IsCounter || IsExitTest ? 0 : 1;
}

Error checkCommonWork(const Function &Entry, const Variance &Differences, const LoopInfo &Loops) {
  double Common = 0;
  double All = 0;
  for (const BasicBlock &Block : Entry) {
    if (Differences.Apart.contains(&Block) && any_of(Block, isBarrier))
      return createStringError(diag::BarrierReachedApart());
    auto Differs = [&](const PHINode &Carried) { return Differences.Values.contains(&Carried); };
    if (Loops.isLoopHeader(&Block) && count_if(Block.phis(), Differs) > MaxCarriedValues)
      return createStringError(diag::CarriesTooMuch());
    const double Runs = std::pow(AssumedIterations, Loops.getLoopDepth(&Block));
    for (const Instruction &I : Block) {
      All += Runs * costOf(I);
      Common += Differences.Values.contains(&I) ? 0 : Runs * costOf(I);
    }
  }
  if (Common > LeastCommonShare * All)
    return Error::success();
  return createStringError(diag::LittleInCommon());
}

/// By how much a value grows from one thread to the next, if nothing wraps and that is a constant.
std::optional<std::int64_t> growthOf(const SCEV *S, const Variance &Differences) {
  if (const auto *Leaf = dyn_cast<SCEVUnknown>(S); Leaf && Differences.Values.contains(Leaf->getValue()))
    return isIntrinsic(*Leaf->getValue(), Differences.Register) ? std::optional(1) : std::nullopt;
  std::int64_t Sum = 0;
  for (const SCEV *Operand : S->operands()) {
    const std::optional<std::int64_t> Own = growthOf(Operand, Differences);
    if (!Own)
      return std::nullopt;
    Sum += *Own;
  }
  if (Sum == 0 || isa<SCEVAddExpr, SCEVAddRecExpr, SCEVCastExpr>(S))
    return Sum;
  const auto *Scale = dyn_cast<SCEVConstant>(S->operands().front());
  if (isa<SCEVMulExpr>(S) && S->operands().size() == 2 && Scale && Scale->getAPInt().isSignedIntN(8))
    return Sum * Scale->getAPInt().getSExtValue();
  return std::nullopt;
}

/// Whether all that threads load for themselves in loops is what their neighbours load an iteration away.
bool slidesWindows(Function &Entry, const Variance &Differences, DominatorTree &Dominators, LoopInfo &Loops) {
  const TargetLibraryInfoImpl Library(Entry.getParent()->getTargetTriple());
  TargetLibraryInfo LibraryHere(Library);
  AssumptionCache Assumptions(Entry);
  ScalarEvolution Evolution(Entry, LibraryHere, Assumptions, Dominators, Loops);
  bool Slides = false;
  for (Instruction &I : instructions(Entry)) {
    const Loop *Around = Loops.getLoopFor(I.getParent());
    if (!Around || !I.mayReadOrWriteMemory() || !Differences.Values.contains(&I))
      continue;
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || Around->getNumBlocks() != 1 || Differences.Apart.contains(I.getParent()))
      return false;
    const auto *Walk = dyn_cast<SCEVAddRecExpr>(Evolution.getSCEV(Load->getPointerOperand()));
    const auto *Step = Walk ? dyn_cast<SCEVConstant>(Walk->getStepRecurrence(Evolution)) : nullptr;
    const auto Size = std::int64_t(I.getDataLayout().getTypeStoreSize(I.getType()));
    if (!Step || Walk->getLoop() != Around || Step->getAPInt() != Size || growthOf(Walk, Differences) != Size)
      return false;
    Slides = true;
  }
  return Slides;
}

} // namespace

Expected<Function &> addMergedEntry(Function &Entry, unsigned Threads,
                                    detail::format::launch_transform &Transform) {
  if (Entry.getInstructionCount() > MaxMergedSize)
    return createStringError(diag::TooLongToMerge());
  if (Error Obstacle = checkLockstep(Entry))
    return Obstacle;
  const bool IsAlongY = any_of(instructions(Entry), [](const Instruction &I) {
    return isIntrinsic(I, Intrinsic::nvvm_read_ptx_sreg_tid_y);
  });
  const Intrinsic::ID Index =
      IsAlongY ? Intrinsic::nvvm_read_ptx_sreg_tid_y : Intrinsic::nvvm_read_ptx_sreg_tid_x;
  const Intrinsic::ID Extent =
      IsAlongY ? Intrinsic::nvvm_read_ptx_sreg_ntid_y : Intrinsic::nvvm_read_ptx_sreg_ntid_x;
  DominatorTree Dominators(Entry);
  LoopInfo Loops(Dominators);
  const Variance Differences = findVariance(Entry, Index);
  if (Loops.empty() && none_of(instructions(Entry), isBarrier))
    return createStringError(diag::NothingToShare());
  if (Error Obstacle = checkCommonWork(Entry, Differences, Loops))
    return Obstacle;
  const bool AreNeighbours = IsAlongY || slidesWindows(Entry, Differences, Dominators, Loops);

  ValueToValueMapTy Copies;
  Function *Merged = CloneFunction(&Entry, Copies);
  Merged->setName(Entry.getName() + "_merged");
  IRBuilder<> B(Entry.getContext());
  auto Scaled = [&](IRBuilderBase &At, Intrinsic::ID Register) {
    return At.CreateMul(At.CreateIntrinsic(Register, {}), At.getInt32(Threads), "", true, true);
  };
  for (Instruction &I : instructions(*Merged))
    if (isIntrinsic(I, Extent)) {
      B.SetInsertPoint(&I);
      I.replaceAllUsesWith(Scaled(B, Extent));
    }
  runInLockstep(*Merged, findVariance(*Merged, Index), Threads, [&](IRBuilderBase &At) {
    Value *All = At.getInt32(Threads);
    return AreNeighbours ? ThreadGroup{Scaled(At, Index), At.getInt32(1), All}
                         : ThreadGroup{At.CreateIntrinsic(Index, {}), At.CreateIntrinsic(Extent, {}), All};
  });
  using enum detail::format::launch_extent;
  Transform = {IsAlongY ? block_y : block_x, Threads};
  return *Merged;
}

} // namespace kernelc
