// Registers have no addresses, so an array with even one index that is not a constant stays in local memory.
// LLVM weighs each loop alone, and gives up on the outer loop of a register tile:
//
//     float sums[8][8];
//     for (k = 0; k < n; ++k)                  stays: no index depends on `k`
//       for (r = 0; r < 8; ++r)                unrolled, though it is large once the inner one is
//         for (c = 0; c < 8; ++c)
//           sums[r][c] += a[r] * b[c];
//
// Here the array decides. Its addresses are traced back to the loop counters that they are computed from, and
// either all of those loops are unrolled or none is.
#include "Tuning/LocalArrays.h"

#include "Tuning/LoopUnroller.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace kernelc {
namespace {

// A thread has at most 255 registers, and needs some for everything else.
constexpr std::uint64_t MaxRegistersOfArray = 128;
constexpr std::uint64_t MaxRegistersOfAllArrays = 192;
constexpr unsigned MaxIterations = 128;
constexpr std::uint64_t MaxAddedSize = 6000; ///< In instructions, to one function.

using LoopSet = SmallSetVector<Loop *, 8>;

struct LocalArray {
  SmallSetVector<Value *, 16> Addresses;
  std::uint64_t Registers = 0;
};

/// Nothing, unless the variable is small, has an index that is not a constant, and is only read and written.
std::optional<LocalArray> asLocalArray(AllocaInst &Variable) {
  if (!Variable.isStaticAlloca())
    return std::nullopt;
  const DataLayout &Layout = Variable.getDataLayout();
  LocalArray Array;
  Array.Addresses.insert(&Variable);
  std::uint64_t BytesInRegister = 4;
  bool IsIndexed = false;
  for (std::size_t Next = 0; Next < Array.Addresses.size(); ++Next)
    for (const Use &U : Array.Addresses[Next]->uses()) {
      auto &I = *cast<Instruction>(U.getUser());
      const auto *Element = dyn_cast<GetElementPtrInst>(&I);
      const auto *Block = dyn_cast<MemIntrinsic>(&I);
      if (I.isVolatile() || I.isAtomic())
        return std::nullopt;
      if (Element || isa<PHINode>(I)) {
        IsIndexed |= !Element || !Element->hasAllConstantIndices();
        Array.Addresses.insert(&I);
      } else if (isa<LoadInst>(I) || (isa<StoreInst>(I) && U.getOperandNo() == 1)) {
        BytesInRegister =
            std::clamp<std::uint64_t>(Layout.getTypeStoreSize(getLoadStoreType(&I)), 1, BytesInRegister);
      } else if (!isa<ICmpInst>(I) && !I.isLifetimeStartOrEnd() &&
                 !(Block && isa<ConstantInt>(Block->getLength()))) {
        return std::nullopt;
      }
    }
  Array.Registers = *Variable.getAllocationSize(Layout) / BytesInRegister;
  return IsIndexed && Array.Registers <= MaxRegistersOfArray ? std::optional(Array) : std::nullopt;
}

/// The branches that decide by which way a thread comes to the block.
SmallSetVector<Instruction *, 4> branchesLeadingTo(BasicBlock &Join, const DominatorTree &Dominators) {
  SmallSetVector<Instruction *, 4> Branches;
  auto AddPredecessorsOf = [&](BasicBlock *Block) {
    for (BasicBlock *Before : predecessors(Block))
      Branches.insert(Before->getTerminator());
  };
  AddPredecessorsOf(&Join);
  for (std::size_t Next = 0; Next < Branches.size(); ++Next)
    if (BasicBlock *Block = Branches[Next]->getParent(); !Dominators.dominates(Block, &Join))
      AddPredecessorsOf(Block);
  return Branches;
}

/// Adds the loops to unroll for the array's addresses to become constants. False if none would do that.
bool addIndexingLoops(const LocalArray &Array, LoopUnroller &Unroller, LoopSet &Chosen) {
  SmallSetVector<Value *, 32> Inputs(Array.Addresses.begin(), Array.Addresses.end());
  for (std::size_t Next = 1; Next < Inputs.size(); ++Next) {
    if (isa<Constant, BasicBlock>(Inputs[Next]))
      continue;
    auto *I = dyn_cast<Instruction>(Inputs[Next]);
    if (!I)
      return false;
    Loop *L = Unroller.loops().getLoopFor(I->getParent());
    if (isa<PHINode>(I) && L && L->getHeader() == I->getParent()) {
      if ((hasUnrollTransformation(L) & TM_Disable) ||
          Unroller.mostIterations(*L).value_or(UINT_MAX) > MaxIterations)
        return false;
      Chosen.insert(L);
    } else if (isa<PHINode>(I)) {
      Inputs.insert_range(branchesLeadingTo(*I->getParent(), Unroller.dominators()));
    } else if (!isa<GetElementPtrInst, BinaryOperator, CastInst, ICmpInst, SelectInst, FreezeInst,
                    MinMaxIntrinsic, BranchInst, SwitchInst>(I)) {
      return false;
    }
    Inputs.insert_range(I->operand_values());
  }
  return true;
}

/// Roughly: addresses and conversions mostly fold away.
double sizeAddedBy(const LoopSet &Chosen, const Function &F, LoopUnroller &Unroller) {
  double Added = 0;
  for (const BasicBlock &Block : F) {
    double Copies = 1;
    for (Loop *L = Unroller.loops().getLoopFor(&Block); L; L = L->getParentLoop())
      Copies *= Chosen.contains(L) ? Unroller.mostIterations(*L).value_or(1) : 1;
    Added += (Copies - 1) * double(count_if(Block, [](const Instruction &I) {
               return !isa<PHINode, CastInst, GetElementPtrInst, BranchInst>(I);
             }));
  }
  return Added;
}

SmallVector<LocalArray, 0> findLocalArrays(Function &F) {
  SmallVector<LocalArray, 0> Found;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Variable = dyn_cast<AllocaInst>(&I))
      if (std::optional<LocalArray> Array = asLocalArray(*Variable))
        Found.push_back(std::move(*Array));
  return Found;
}

} // namespace

bool unrollOverLocalArrays(Function &F) {
  if (F.hasOptSize() || findLocalArrays(F).empty())
    return false;
  LoopUnroller Unroller(F); // This adds phis, so the arrays are looked for again.
  LoopSet Chosen;
  std::uint64_t Registers = 0;
  for (const LocalArray &Array : findLocalArrays(F)) {
    LoopSet WithArray = Chosen;
    if (Registers + Array.Registers <= MaxRegistersOfAllArrays &&
        addIndexingLoops(Array, Unroller, WithArray) && sizeAddedBy(WithArray, F, Unroller) <= MaxAddedSize) {
      Chosen = std::move(WithArray);
      Registers += Array.Registers;
    }
  }
  // Inner loops come first, so that no chosen loop is copied before its turn.
  SmallVector<std::pair<Loop *, unsigned>> Work;
  for (Loop *L : Unroller.loops().getLoopsInPreorder())
    if (Chosen.contains(L))
      Work.emplace_back(L, Unroller.mostIterations(*L).value_or(1));
  for (auto [L, Iterations] : reverse(Work))
    Unroller.unroll(*L, Iterations);
  return !Work.empty();
}

} // namespace kernelc
