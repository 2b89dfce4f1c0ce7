// Nearly every use is replaced where it stands: a read of `threadIdx.x`, or an instruction that names an
// array. The rest, such as a reference to `threadIdx` or a table of addresses in an array, get an address
// that the kernel makes at its start and passes down, so that it lasts as long as the thread.
#include "Portable/BuiltinVariables.h"

#include "IR/HiddenArguments.h"
#include "IR/IRHelpers.h"
#include "IR/Primitives.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/ReplaceConstant.h"

using namespace llvm;

namespace kernelc {

constexpr unsigned Axes = 3;
constexpr unsigned AxisBytes = 4;

static Value *emitAxis(IRBuilderBase &B, const GlobalVariable &V, unsigned Axis) {
  unsigned First = 0;
  V.getAttribute(SpecialAttribute).getValueAsString().getAsInteger(10, First);
  CallInst *Read = emitCall(B, symbolOf(Primitive::special), B.getInt32Ty(), B.getInt32(First + Axis));
  describePrimitive(*Read->getCalledFunction());
  return Read;
}

static Value *emitCopyOfAxes(IRBuilderBase &B, const GlobalVariable &V) {
  Value *Copy = B.CreateAlloca(ArrayType::get(B.getInt32Ty(), Axes));
  for (unsigned Axis = 0; Axis < Axes; ++Axis)
    B.CreateStore(emitAxis(B, V, Axis), B.CreateConstInBoundsGEP1_32(B.getInt32Ty(), Copy, Axis));
  return Copy;
}

/// States the alignment as `dynamic_shared<T>()` does, for the pass `shared-alignment`.
static Value *emitDynamicShared(IRBuilderBase &B, const GlobalVariable &V) {
  CallInst *Address = emitCall(B, symbolOf(Primitive::dynamic_shared), B.getPtrTy());
  describePrimitive(*Address->getCalledFunction());
  B.CreateAlignmentAssumption(V.getDataLayout(), Address, V.getAlign().valueOrOne().value());
  return Address;
}

static void replaceReadsOfAxes(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load || !Load->getType()->isIntegerTy(32))
      continue;
    APInt Offset(64, 0);
    const auto *V = dyn_cast<GlobalVariable>(
        Load->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(F.getDataLayout(), Offset));
    if (!V || !V->hasAttribute(SpecialAttribute) || Offset.uge(std::uint64_t{Axes} * AxisBytes) ||
        Offset.urem(AxisBytes) != 0)
      continue;
    IRBuilder<> B(Load);
    Load->replaceAllUsesWith(emitAxis(B, *V, Offset.getZExtValue() / AxisBytes));
    Load->eraseFromParent();
  }
}

static void replaceArrayInFunctions(GlobalVariable &Array) {
  convertUsersOfConstantsToInstructions({&Array});
  DenseMap<Function *, Value *> Addresses;
  for (Use &Named : make_early_inc_range(Array.uses())) {
    auto *User = dyn_cast<Instruction>(Named.getUser());
    if (!User)
      continue;
    Value *&Address = Addresses[User->getFunction()];
    if (!Address) {
      IRBuilder<> B(Array.getContext());
      B.SetInsertPointPastAllocas(User->getFunction());
      Address = emitDynamicShared(B, Array);
    }
    Named.set(Address);
  }
}

void lowerBuiltinVariables(Module &M) {
  SmallVector<GlobalVariable *> Builtins;
  for (GlobalVariable &V : M.globals())
    if (V.hasAttribute(SpecialAttribute) || V.hasAttribute(DynamicSharedAttribute))
      Builtins.push_back(&V);
  if (Builtins.empty())
    return;
  for (Function &F : M)
    replaceReadsOfAxes(F);
  for (GlobalVariable *V : Builtins)
    if (V->hasAttribute(DynamicSharedAttribute))
      replaceArrayInFunctions(*V);
  passAsArguments(M, Builtins, [](Function &, GlobalVariable &V, IRBuilderBase &B) {
    return V.hasAttribute(SpecialAttribute) ? emitCopyOfAxes(B, V) : emitDynamicShared(B, V);
  });
  dropUnused(M);
}

} // namespace kernelc
