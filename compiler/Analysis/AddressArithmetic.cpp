#include "Analysis/AddressArithmetic.h"

#include "Analysis/BitFlow.h"

#include "llvm/IR/Operator.h"

using namespace llvm;

namespace kernelc {

/// The origins of an integer that is an address: a converted pointer, or a pointer loaded as an integer.
OriginSet AddressArithmetic::originsOfBits(const Value &V) const {
  const auto *I = dyn_cast<Instruction>(&V);
  if (isa<PtrToIntOperator>(V) || isa<PtrToAddrInst>(V))
    return Pointers.of(*cast<User>(V).getOperand(0));
  OriginSet Found;
  if (!I || !isa<LoadInst>(I) || !I->getType()->isIntegerTy(64))
    return Found;
  for (const Origin &Holder : Pointers.of(*I->getOperand(0))) {
    if (!Holder.isInArguments() || !Types.pointerAt(Holder.Target, Holder.Moved.Steps))
      return {};
    Found.push_back({Origin::Deep, Holder.Access});
  }
  return Found;
}

bool AddressArithmetic::isAddress(const Value &V) const {
  const auto IsConverted = [&](const Value *Each) {
    return isa<PtrToIntOperator>(Each) || !originsOfBits(*Each).empty();
  };
  const auto *Merge = dyn_cast<PHINode>(&V);
  return IsConverted(&V) || (Merge && all_of(Merge->incoming_values(), IsConverted));
}

/// Whether an escape of either would be one of the other too, so that their distance tells nothing new.
bool AddressArithmetic::escapeTogether(const Origin &A, const Origin &B) const {
  if (A.From != B.From || A.From == Origin::Unknown)
    return A.From == B.From;
  if (A.From != Origin::Direct || A.Access == B.Access)
    return A.Access == B.Access;
  const Place First = Paths.nodes()[A.Access].From;
  const Place Second = Paths.nodes()[B.Access].From;
  return A.Access && B.Access && First.Access == Second.Access &&
         Types.areInOneArrayHeader(Paths.nodes()[First.Access].Target, First.Offset, Second.Offset);
}

void AddressArithmetic::noteComparison(const OriginSet &Left, const OriginSet &Right) {
  for (const Origin &A : Left)
    for (const Origin &B : Right)
      if (!escapeTogether(A, B))
        for (const Origin *Each : {&A, &B})
          if (Each->isInArguments())
            Compared.insert(Each->Access);
}

/// Whether the two addresses lie in one array.
bool AddressArithmetic::isLength(const Instruction &Difference) {
  const OriginSet Left = originsOfBits(*Difference.getOperand(0));
  const OriginSet Right = originsOfBits(*Difference.getOperand(1));
  noteComparison(Left, Right);
  return !Left.empty() && !Right.empty() && all_of(Left, [&](const Origin &A) {
    return all_of(Right, [&](const Origin &B) { return escapeTogether(A, B); });
  });
}

/// As in `a | b | c`, with which one test finds whether several addresses are aligned.
static bool isMergedWith(const Value &Merged, const Value &Part, unsigned Depth = 0) {
  const auto *Or = dyn_cast<BinaryOperator>(&Merged);
  return Or && Or->getOpcode() == Instruction::Or && Depth < 4 &&
         any_of(
             Or->operands(),
             [&](const Value *Side) { return Side == &Part || isMergedWith(*Side, Part, Depth + 1); });
}

Fate AddressArithmetic::fateOf(const Value &Bits) {
  // Fewer bits than this give an alignment, and say nothing of the object.
  constexpr unsigned PageBits = 12;
  // Any other comparison lets branches copy the address bit by bit.
  const auto IsPlainComparison = [&](const Instruction &I) {
    return isa<ICmpInst>(I) && all_of(I.operands(), [&](const Value *Side) {
             return isAddress(*Side) || (isa<Constant>(Side) && cast<Constant>(Side)->isNullValue());
           });
  };
  Fate Found = Fate::Dropped;
  SmallSetVector<const Value *, 8> Carriers;
  Carriers.insert(&Bits);
  for (std::size_t Next = 0; Next < Carriers.size(); ++Next)
    for (const Use &U : Carriers[Next]->uses()) {
      const auto &User = *cast<Instruction>(U.getUser());
      const auto *Mask =
          User.getOpcode() == Instruction::And ? dyn_cast<ConstantInt>(User.getOperand(1)) : nullptr;
      const bool IsUnshifted = Carriers[Next] == &Bits || isMergedWith(*Carriers[Next], Bits);
      if (keeps(U))
        return Fate::Kept;
      if (User.getOpcode() == Instruction::Sub && isAddress(*User.getOperand(0)) &&
          isAddress(*User.getOperand(1)))
        Found = std::max(Found, isLength(User) ? Fate::Dropped : Fate::Measured);
      else if ((Carriers[Next] == &Bits && IsPlainComparison(User)) ||
               (IsUnshifted && Mask && Mask->getValue().isIntN(PageBits)))
        continue;
      else if (carries(U) || rounds(User))
        Carriers.insert(&User);
      else
        Found = Fate::Observed;
    }
  return Found;
}

} // namespace kernelc
