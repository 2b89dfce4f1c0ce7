// A constant offset is free in a load or a store, so all points of a stencil can share one address. The back
// end looks for such offsets too, but finds no negative one in an index that is known not to be negative:
//
//     a[y * n + x]   a[y * n + (x - 1)]   a[(y + 1) * 512 + x]
//
// Here each address is written as a sum of terms and a constant. Of those with the same terms, the first is
// computed, and the others add their distance to it. Where each has a guard of its own, their common terms
// are added up before the guards. An index is taken apart only where it cannot wrap.
#include "Tuning/NeighbourAddresses.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SmallSet.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Transforms/Utils/Local.h"

#include <map>

using namespace llvm;
using namespace llvm::PatternMatch;

namespace kernelc {
namespace {

constexpr unsigned MaxDepth = 8;
constexpr unsigned OffsetBits = 24;   ///< What an instruction has room for.
constexpr unsigned MaxCandidates = 8; ///< Of the earlier addresses with the same terms, the latest are tried.

/// How a narrow value counts in a 64-bit sum.
enum class Extension : std::uint8_t { None, Signed, Unsigned };

using Term = std::pair<Value *, Extension>;

/// All arithmetic here is modulo 2^64.
struct Sum {
  Value *Base = nullptr;
  SmallMapVector<Term, std::uint64_t, 4> Factors;
  std::uint64_t Constant = 0;
};

bool cannotWrap(const Value &Operation, Extension Widened) {
  const auto *Flags = dyn_cast<OverflowingBinaryOperator>(&Operation);
  return !Flags || Widened == Extension::None ||
         (Widened == Extension::Signed ? Flags->hasNoSignedWrap() : Flags->hasNoUnsignedWrap());
}

void addIndex(Sum &To, Value *Index, Extension Widened, std::uint64_t Factor, unsigned Depth = 0) {
  auto ValueOf = [&](const APInt &Number) -> std::uint64_t {
    return Widened == Extension::Unsigned ? Number.getZExtValue() : Number.getSExtValue();
  };
  Value *Left = nullptr;
  Value *Right = nullptr;
  const APInt *Number = nullptr;
  const bool CanSplit = Depth < MaxDepth && cannotWrap(*Index, Widened);
  if (match(Index, m_APInt(Number))) {
    To.Constant += Factor * ValueOf(*Number);
  } else if (CanSplit && match(Index, m_AddLike(m_Value(Left), m_Value(Right)))) {
    addIndex(To, Left, Widened, Factor, Depth + 1);
    addIndex(To, Right, Widened, Factor, Depth + 1);
  } else if (CanSplit && match(Index, m_Sub(m_Value(Left), m_Value(Right)))) {
    addIndex(To, Left, Widened, Factor, Depth + 1);
    addIndex(To, Right, Widened, -Factor, Depth + 1);
  } else if (CanSplit && match(Index, m_Mul(m_Value(Left), m_APInt(Number)))) {
    addIndex(To, Left, Widened, Factor * ValueOf(*Number), Depth + 1);
  } else if (CanSplit && match(Index, m_Shl(m_Value(Left), m_APInt(Number))) &&
             Number->ult(Number->getBitWidth())) {
    addIndex(To, Left, Widened, Factor << Number->getZExtValue(), Depth + 1);
  } else if (Widened != Extension::Unsigned && match(Index, m_SExtLike(m_Value(Left)))) {
    addIndex(To, Left, Extension::Signed, Factor, Depth);
  } else if (match(Index, m_ZExt(m_Value(Left)))) {
    addIndex(To, Left, Extension::Unsigned, Factor, Depth);
  } else {
    To.Factors[{Index, Widened}] += Factor;
  }
}

Sum asSum(Value *Address, const DataLayout &Layout) {
  constexpr unsigned Bits = 64;
  Sum Found;
  while (auto *Step = dyn_cast<GEPOperator>(Address)) {
    SmallMapVector<Value *, APInt, 4> Indices;
    APInt Offset(Bits, 0);
    if (Layout.getIndexTypeSizeInBits(Step->getType()) != Bits ||
        any_of(Step->indices(),
               [](const Value *V) { return !V->getType()->isIntegerTy(Bits) && !isa<ConstantInt>(V); }) ||
        !Step->collectOffset(Layout, Bits, Indices, Offset))
      break;
    Found.Constant += Offset.getZExtValue();
    for (const auto &[Index, Size] : Indices)
      addIndex(Found, Index, Extension::None, Size.getZExtValue());
    Address = Step->getPointerOperand();
  }
  Found.Base = Address;
  return Found;
}

struct Access {
  Instruction *LoadOrStore;
  std::uint64_t Constant;

  Use &address() const { return LoadOrStore->getOperandUse(isa<StoreInst>(LoadOrStore) ? 1 : 0); }
  bool isNear(const Access &Other) const {
    return isInt<OffsetBits>(std::int64_t(Constant - Other.Constant));
  }
};

/// The accesses whose addresses differ only in their constants.
struct Family {
  Sum Common;
  SmallVector<Access, 1> Leaders;
  SmallVector<std::pair<Access, Access>, 0> Followers; ///< Each with its leader.

  // The leader must have run, not just its address have been computed: that shows that nothing wrapped.
  void add(const Access &New, const DominatorTree &Dominators) {
    auto Candidates = reverse(ArrayRef(Leaders).take_back(MaxCandidates));
    const auto Leader = find_if(Candidates, [&](const Access &Other) {
      return New.isNear(Other) && Dominators.dominates(Other.LoadOrStore, New.LoadOrStore);
    });
    if (Leader == Candidates.end())
      Leaders.push_back(New);
    else
      Followers.emplace_back(New, *Leader);
  }

  /// Adding up the terms takes about an instruction for each.
  bool gainsFromCommonSum() const {
    SmallSet<std::uint64_t, 8> Constants;
    for (const Access &Leader : Leaders)
      Constants.insert(Leader.Constant);
    return !Common.Factors.empty() && Constants.size() > Common.Factors.size() &&
           all_of(Leaders, [&](const Access &Leader) { return Leader.isNear({nullptr, 0}); });
  }

  Value *emitCommonSum(const DominatorTree &Dominators) const {
    Instruction *Place = Leaders.front().LoadOrStore;
    for (const Access &Leader : Leaders)
      Place = Dominators.findNearestCommonDominator(Place, Leader.LoadOrStore);
    IRBuilder<> B(Place);
    Value *Address = Common.Base;
    for (const auto &[Index, Factor] : Common.Factors) {
      Value *Wide = B.CreateIntCast(Index.first, B.getInt64Ty(), Index.second == Extension::Signed);
      Address = B.CreatePtrAdd(Address, B.CreateMul(Wide, B.getInt64(Factor)));
    }
    return Address;
  }
};

std::vector<Family> findFamilies(Function &F, const DominatorTree &Dominators) {
  std::vector<Family> Families;
  std::map<std::pair<Value *, std::map<Term, std::uint64_t>>, std::size_t> Positions;
  for (BasicBlock *Block : ReversePostOrderTraversal(&F))
    for (Instruction &I : *Block) {
      if (!isa<LoadInst, StoreInst>(I) || isa<Constant>(getLoadStorePointerOperand(&I)))
        continue;
      const Sum Address = asSum(getLoadStorePointerOperand(&I), F.getDataLayout());
      const auto [Known, IsNew] = Positions.try_emplace(
          {Address.Base, {Address.Factors.begin(), Address.Factors.end()}}, Families.size());
      if (IsNew)
        Families.push_back({Address, {}, {}});
      Families[Known->second].add({&I, Address.Constant}, Dominators);
    }
  return Families;
}

} // namespace

void shareNeighbourAddresses(Function &F) {
  const DominatorTree Dominators(F);
  SmallVector<WeakTrackingVH> Replaced;
  auto Place = [&](const Access &Moved, Value *Start, std::uint64_t Distance) {
    Replaced.emplace_back(Moved.address());
    IRBuilder<> B(Moved.LoadOrStore);
    Moved.address() = Distance == 0 ? Start : B.CreatePtrAdd(Start, B.getInt64(Distance));
  };
  for (const Family &Each : findFamilies(F, Dominators)) {
    if (Each.gainsFromCommonSum()) {
      Value *Start = Each.emitCommonSum(Dominators);
      for (const Access &Leader : Each.Leaders)
        Place(Leader, Start, Leader.Constant);
    }
    for (const auto &[Follower, Leader] : Each.Followers)
      Place(Follower, Leader.address(), Follower.Constant - Leader.Constant);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(Replaced);
}

} // namespace kernelc
