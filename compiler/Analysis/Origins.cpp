// Origins flow forward from where a pointer is made, through the operations that are listed here, until
// nothing changes. A call is like a phi: a parameter has the origins of all its arguments. Any other
// operation that makes a pointer makes an unknown one.
#include "Analysis/Origins.h"

#include "IR/Primitives.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/CheckedArithmetic.h"

#include <numeric>

using namespace llvm;

namespace kernelc {

constexpr Movement AnyMovement = {{0, 1}, INT64_MIN, INT64_MAX};
constexpr Origin MadeOfInteger = {.From = Origin::Unknown, .Trust = Origin::Forged};

bool holdsPointers(const Type &T) {
  return T.isPointerTy() || any_of(T.subtypes(), [](const Type *Part) { return holdsPointers(*Part); });
}

/// Whether the index is written as a negation: `p - n` and `p[-1 - i]`, but not `p[n - 1]`.
static bool isNegation(const Value &Index) {
  using namespace PatternMatch;
  const Value *Inner = nullptr;
  if (match(&Index, m_CombineOr(m_SExt(m_Value(Inner)), m_Shl(m_Value(Inner), m_ConstantInt()))))
    return isNegation(*Inner);
  return match(&Index, m_CombineOr(m_Sub(m_NonPositive(), m_Value()), m_Not(m_Value())));
}

static Movement moveBy(Movement Moved, const GetElementPtrInst &Step) {
  const DataLayout &Layout = Step.getDataLayout();
  SmallMapVector<Value *, APInt, 4> Scales;
  APInt Constant(64, 0);
  if (Step.getType()->isVectorTy() || Layout.getIndexTypeSizeInBits(Step.getType()) != 64 ||
      !Step.collectOffset(Layout, 64, Scales, Constant) || !Constant.isSignedIntN(48))
    return AnyMovement;
  const std::int64_t Distance = Constant.getSExtValue();
  Moved.Steps.First += Distance;
  Moved.Least = Moved.Least == INT64_MIN ? INT64_MIN : checkedAdd(Moved.Least, Distance).value_or(INT64_MIN);
  Moved.Most = Moved.Most == INT64_MAX ? INT64_MAX : checkedAdd(Moved.Most, Distance).value_or(INT64_MAX);
  for (const auto &[Index, Scale] : Scales) {
    // An index that was scaled by hand, as the end of a range is, has zeros in its low bits.
    const KnownBits Bits = computeKnownBits(Index, Layout);
    const std::uint64_t Stride = Scale.abs().getZExtValue() << std::min(Bits.countMinTrailingZeros(), 12U);
    Moved.Steps.Stride = std::gcd(Moved.Steps.Stride, Stride);
    Moved.Most = INT64_MAX;
    if (!Step.hasNoUnsignedWrap() && !(Step.isInBounds() && Bits.isNonNegative() && Scale.isNonNegative()))
      Moved.Least = INT64_MIN;
    Moved.MayOnlyAdd &= !isNegation(*Index) && Scale.isNonNegative();
  }
  Moved.MayOnlyAdd &= Moved.Most >= 0;
  return Moved;
}

/// A limit that moves jumps to zero or is dropped, so that loops come to an end.
static Movement join(const Movement &Old, const Movement &New) {
  const std::uint64_t Distance = AbsoluteValue(Old.Steps.First - New.Steps.First);
  return {{Old.Steps.First, std::gcd(std::gcd(Old.Steps.Stride, New.Steps.Stride), Distance)},
          New.Least >= Old.Least ? Old.Least
          : New.Least >= 0       ? 0
                                 : INT64_MIN,
          New.Most > Old.Most ? INT64_MAX : Old.Most,
          Old.MayOnlyAdd || New.MayOnlyAdd};
}

/// Operations whose result is one of their operands, or is made of them.
static bool mergesOperands(const Instruction &I) {
  return isa<PHINode, SelectInst, FreezeInst, AddrSpaceCastInst, BitCastInst, InsertValueInst,
             ExtractValueInst, InsertElementInst, ExtractElementInst, ShuffleVectorInst>(I);
}

static bool returnsItsArgument(const CallInst &Call) {
  return is_contained(
      {Intrinsic::ptrmask, Intrinsic::launder_invariant_group, Intrinsic::strip_invariant_group},
      Call.getIntrinsicID());
}

const Function *analyzableCallee(const CallInst &Call) {
  const Function *Callee = Call.getCalledFunction();
  return Callee && !Callee->isDeclaration() && !Callee->isVarArg() ? Callee : nullptr;
}

Origins::Origins(ArrayRef<Function *> Functions, const FixedPaths &Paths, const Contents &Types)
    : Paths(Paths), Types(Types), Analyzed(Functions.begin(), Functions.end()) {
  Known[Functions.front()->getArg(0)] = {{Origin::Direct, 0, Types.argumentBlock()}};
  for (const Function *F : reverse(Functions))
    for (const Instruction &I : reverse(instructions(*F))) {
      if (const auto *Local = dyn_cast<AllocaInst>(&I))
        findPointerTable(*Local);
      Pending.insert(&I);
    }
  while (!Pending.empty())
    update(*Pending.pop_back_val());
}

void Origins::findPointerTable(const AllocaInst &Local) {
  SmallVector<const Instruction *> Loads;
  SmallVector<const StoreInst *> Stores;
  SmallVector<const Value *> Addresses = {&Local};
  while (!Addresses.empty())
    for (const Use &U : Addresses.pop_back_val()->uses()) {
      const auto *User = cast<Instruction>(U.getUser());
      const auto *Store = dyn_cast<StoreInst>(User);
      if (isa<GetElementPtrInst>(User))
        Addresses.push_back(User);
      else if (User->isLifetimeStartOrEnd())
        continue;
      else if (!isa<LoadInst, StoreInst>(User) || !getLoadStoreType(User)->isPointerTy() ||
               getLoadStoreAlignment(User) < PointerSize || (Store && U.getOperandNo() == 0))
        return;
      else if (Store)
        Stores.push_back(Store);
      else
        Loads.push_back(User);
    }
  if (Stores.empty())
    return;
  for (const Instruction *Load : Loads)
    TableOf[Load] = Stores.front();
  for (const Instruction *Store : Stores)
    TableOf[Store] = Stores.front();
  TableLoads[Stores.front()] = std::move(Loads);
}

static OriginSet originsOfConstant(const Constant &C) {
  if (isa<ConstantData, Function>(C))
    return {};
  const auto *Variable =
      C.getType()->isPointerTy() ? dyn_cast<GlobalVariable>(getUnderlyingObject(&C)) : nullptr;
  if (Variable)
    return {{Variable->isConstant() ? Origin::Constant : Origin::Private}};
  if (Operator::getOpcode(&C) == Instruction::IntToPtr)
    return {{Origin::Unknown}};
  return {{Origin::Private}, {Origin::Constant}, {Origin::Unknown}};
}

OriginSet Origins::of(const Value &Pointer) const {
  if (!holdsPointers(*Pointer.getType()))
    return {};
  const auto *Fixed = dyn_cast<Constant>(&Pointer);
  return Fixed ? originsOfConstant(*Fixed) : Known.lookup(&Pointer);
}

bool Origins::isFollowed(const Use &U) const {
  const auto &User = *cast<Instruction>(U.getUser());
  if (const auto *Call = dyn_cast<CallInst>(&User))
    return analyzableCallee(*Call) || returnsItsArgument(*Call);
  return mergesOperands(User) || isa<GetElementPtrInst, ReturnInst>(User) || TableOf.contains(&User);
}

void Origins::add(const Value &V, const OriginSet &More) {
  if (More.empty())
    return;
  OriginSet &Set = Known[&V];
  bool HasChanged = false;
  for (const Origin &New : More) {
    Origin *Same = find_if(Set, [&](const Origin &Old) {
      return std::tie(Old.From, Old.Access, Old.Target, Old.Trust) ==
             std::tie(New.From, New.Access, New.Target, New.Trust);
    });
    if (Same == Set.end()) {
      Set.push_back(New);
      HasChanged = true;
    } else if (New.isInArguments()) {
      const Movement Joined = join(Same->Moved, New.Moved);
      HasChanged |= std::exchange(Same->Moved, Joined) != Joined;
    }
  }
  if (!HasChanged)
    return;
  for (const User *U : V.users())
    if (const auto *I = dyn_cast<Instruction>(U); I && Analyzed.contains(I->getFunction()))
      Pending.insert(I);
  if (isa<StoreInst>(V))
    Pending.insert_range(TableLoads[&V]);
}

OriginSet Origins::originsOfLoad(const Instruction &Load, const Value &Address) const {
  if (const std::optional<unsigned> Access = Paths.accessOf(Load))
    return {{Origin::Direct, *Access, Paths.nodes()[*Access].Target}};
  if (const auto *Plain = dyn_cast<LoadInst>(&Load);
      Plain && (Paths.loadsHeap(*Plain) || Paths.loadsFailureState(*Plain)))
    return {{Paths.loadsHeap(*Plain) ? Origin::Heap : Origin::Failure}};
  if (const StoreInst *Table = TableOf.lookup(&Load))
    return Known.lookup(Table);
  OriginSet Found;
  for (const Origin &Holder : of(Address)) {
    if (Holder.From == Origin::Constant) {
      Found.append({{Origin::Constant}, {Origin::Private}}); // A table may hold addresses in shared memory.
    } else if (!Holder.isInArguments()) {
      Found.push_back({.From = Holder.From == Origin::Failure ? Origin::Failure : Origin::Unknown,
                       .Trust = Holder.Trust});
    } else if (const auto Target = Types.pointerAt(Holder.Target, Holder.Moved.Steps);
               Target && Load.getType()->isPointerTy()) {
      Found.push_back({Origin::Deep, Holder.Access, *Target});
    } else {
      const bool IsInData =
          Types.contentAt(Holder.Target, Holder.Moved.Steps, PointerSize) < Content::MaybePointers;
      Found.push_back(
          {.From = Origin::Deep,
           .Access = Holder.Access,
           .Trust = IsInData || Holder.Trust == Origin::Forged ? Origin::Forged : Origin::Unvouched});
    }
  }
  return Found;
}

void Origins::updateCall(const CallInst &Call) {
  if (const Function *Callee = analyzableCallee(Call)) {
    for (auto [Parameter, Given] : zip(Callee->args(), Call.args()))
      add(Parameter, Parameter.hasByValAttr() ? OriginSet{{Origin::Private}} : of(*Given));
    add(Call, Known.lookup(Callee));
    return;
  }
  if (!holdsPointers(*Call.getType()))
    return;
  if (returnsItsArgument(Call)) {
    OriginSet Found = of(*Call.getArgOperand(0));
    for (Origin &Each : Found)
      Each.Moved = AnyMovement;
    add(Call, Found);
    return;
  }
  const Function *Callee = Call.getCalledFunction();
  const bool IsPrivate = Call.getIntrinsicID() == Intrinsic::stacksave ||
                         (Callee && primitiveOf(*Callee) == Primitive::dynamic_shared);
  add(Call, {{IsPrivate ? Origin::Private : Origin::Unknown}});
}

void Origins::update(const Instruction &I) {
  if (const auto *Call = dyn_cast<CallInst>(&I))
    return updateCall(*Call);
  if (isa<ReturnInst>(I) && I.getNumOperands())
    return add(*I.getFunction(), of(*I.getOperand(0)));
  if (isa<StoreInst>(I) && TableOf.contains(&I))
    return add(*TableOf[&I], of(*I.getOperand(0)));
  if (!holdsPointers(*I.getType()))
    return;

  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(I)) {
    add(I, originsOfLoad(I, *I.getOperand(0)));
  } else if (const auto *Step = dyn_cast<GetElementPtrInst>(&I)) {
    OriginSet Found = of(*Step->getPointerOperand());
    for (Origin &Each : Found)
      if (Each.isInArguments())
        Each.Moved = moveBy(Each.Moved, *Step);
    // `(char*)nullptr + n` is an old way to make a pointer of an integer.
    add(I, isa<ConstantData>(Step->getPointerOperand()) ? OriginSet{MadeOfInteger} : Found);
  } else if (mergesOperands(I)) {
    for (const Value *Operand : I.operands())
      add(I, of(*Operand));
  } else {
    add(I, {isa<AllocaInst>(I) ? Origin{Origin::Private} : MadeOfInteger});
  }
}

} // namespace kernelc
