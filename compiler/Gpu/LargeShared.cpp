// A GPU allows a kernel 48 KB of shared variables, but far more dynamic shared memory. So the variables of a
// kernel that has more become the first part of that, and what `dynamic_shared` gives is the rest:
//
//     | the variables | padding | the launch's `shared_bytes` |
//
// This happens after optimisation, which gains from knowing that two variables never overlap.
#include "Gpu/LargeShared.h"

#include "IR/IRHelpers.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/ValueMapper.h"

using namespace llvm;

namespace kernelc {

constexpr std::uint64_t MaxStaticSharedBytes = std::uint64_t{48} * 1024;

bool fitsStaticSharedMemory(const SharedLayout &Layout) {
  std::uint64_t WithAllPadding = 0;
  for (const GlobalVariable *V : Layout.Offsets.keys())
    WithAllPadding +=
        V->getDataLayout().getTypeAllocSize(V->getValueType()) + V->getAlign().valueOrOne().value();
  return WithAllPadding <= MaxStaticSharedBytes;
}

static void hideFromDynamicSize(Function &F, std::uint64_t Bytes) {
  for (Instruction &I : instructions(F)) {
    const auto *Size = dyn_cast<IntrinsicInst>(&I);
    if (!Size || Size->getIntrinsicID() != Intrinsic::nvvm_read_ptx_sreg_dynamic_smem_size)
      continue;
    IRBuilder<> B(I.getNextNode());
    Value *Rest = B.CreateSub(&I, B.getInt32(Bytes));
    I.replaceUsesWithIf(Rest, [&](const Use &U) { return U.getUser() != Rest; });
  }
}

std::uint64_t moveToDynamicSharedMemory(ArrayRef<Function *> Entries, const SharedLayout &Layout) {
  Module &M = *Entries.front()->getParent();
  IRBuilder<> B(M.getContext());
  // All such declarations name the start of dynamic shared memory.
  auto *Start = new GlobalVariable(M, ArrayType::get(B.getInt8Ty(), 0), false, GlobalValue::ExternalLinkage,
                                   nullptr, "__kernelc_large_shared_" + Entries.front()->getName(), nullptr,
                                   GlobalValue::NotThreadLocal, NVPTXAS::ADDRESS_SPACE_SHARED);
  auto At = [&](std::uint64_t Offset) { return B.CreateConstGEP1_64(B.getInt8Ty(), Start, Offset); };

  ValueToValueMapTy Places;
  for (const auto &[V, Offset] : Layout.Offsets)
    Places[V] = At(Offset);
  SetVector<GlobalVariable *> Dynamic;
  Align DynamicAlignment;
  for (Function *Entry : Entries)
    for (GlobalVariable *V : findVariablesUsedBy(*Entry))
      if (V->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED && V->isDeclaration() && Dynamic.insert(V))
        DynamicAlignment = std::max(DynamicAlignment, V->getAlign().valueOrOne());
  const std::uint64_t Bytes = alignTo(Layout.Bytes, DynamicAlignment);
  for (GlobalVariable *V : Dynamic)
    Places[V] = At(Bytes);
  Start->setAlignment(std::max(Layout.Alignment, DynamicAlignment));

  // Another kernel that calls the same function may have its variables elsewhere.
  for (Function *F : giveOwnCallees(Entries)) {
    for (Instruction &I : instructions(*F))
      for (Use &Operand : I.operands())
        if (isa<Constant>(Operand))
          Operand = MapValue(Operand, Places);
    hideFromDynamicSize(*F, Bytes);
  }
  return Bytes;
}

} // namespace kernelc
